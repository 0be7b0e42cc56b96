//! Stored flows, ready to run.

use std::{collections::HashMap, sync::Arc};

use fleetbook_model::{
    flow::{Checked, Flow},
    input::Issue,
    refusal::Refusal,
    text::TextId,
};
use fleetbook_store::StoreError;
use parking_lot::Mutex;
use serde_json::Value;

use crate::{Error, Fleet};

/// How many bytes of documents may be kept compiled. Past that, all are compiled anew.
const MAX_BYTES: usize = 16 << 20;

/// A text never changes, so none of these is ever out of date.
#[derive(Default)]
pub(crate) struct Compiled(Mutex<(HashMap<TextId, Arc<Flow>>, usize)>);

pub(super) fn document(text: &str) -> Result<Value, StoreError> {
    serde_json::from_str(text).map_err(StoreError::damaged)
}

/// Refuses a flow that could not run.
pub(super) fn check_whole(checked: &Checked) -> Result<(), Refusal> {
    let faults: Vec<Issue> = [checked.errors(), checked.gaps.clone()].concat();
    if faults.is_empty() { Ok(()) } else { Err(Refusal::Invalid(faults)) }
}

impl Fleet {
    pub(crate) async fn flow_compiled(&self, id: TextId) -> Result<Arc<Flow>, Error> {
        if let Some(flow) = self.0.compiled.0.lock().0.get(&id) {
            return Ok(Arc::clone(flow));
        }
        let text = self.text(id).await?;
        let (flows, bytes) = &mut *self.0.compiled.0.lock();
        if !flows.contains_key(&id) {
            let checked = Checked::new(&document(&text)?, &"flow".into());
            check_whole(&checked)?;
            if *bytes > MAX_BYTES {
                (*flows, *bytes) = Default::default();
            }
            *bytes += text.len();
            flows.insert(id, checked.flow.into());
        }
        Ok(Arc::clone(&flows[&id]))
    }
}
