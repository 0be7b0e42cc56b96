//! The tool gateway: the MCP servers, and the one path of a call to a tool.
//!
//! What agents see is the pinned catalogue, which is in the state. So no server, however slow, is
//! between an agent and its list.

mod admit;
mod ending;
mod inspection;
mod keeper;
mod link;
mod listing;
mod order;
mod records;
mod redaction;
mod refuse;
mod relay;
mod servers;
mod table;
mod using;
mod views;

pub use ending::TOOL_LOG;
pub(crate) use keeper::Keeper;
pub use listing::ToolListing;
pub use order::{ToolOrder, Wanted};
pub use servers::ServerEdit;
pub(crate) use table::{Entry, Servers};
pub use views::{ServerHealth, ServerView};
