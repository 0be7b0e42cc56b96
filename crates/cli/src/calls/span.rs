//! The flags that bound a list of records in time.

use fleetbook_model::time::Timestamp;

use crate::flags::moment;

#[derive(clap::Args)]
pub struct Span {
    /// Only from this time on, or from this long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = moment)]
    pub since: Option<Timestamp>,

    /// Only before this time, or before this long ago
    #[arg(long, value_name = "TIME", value_parser = moment)]
    pub until: Option<Timestamp>,
}
