//! Pages through stored rows for which no index knows the whole filter.

use fleetbook_store::{StoreError, Tx};

use crate::{Error, Fleet, Page, Window};

const AT_ONCE: usize = 500;
/// How many rows one page looks through, so a page may be short and still have a next.
const SCANNED: usize = 2500;

impl Fleet {
    /// A page of what `show` takes. `read` gives up to so many rows before a `number`, newest first.
    pub(crate) async fn scan_back<R: Send + 'static, T>(
        &self,
        window: &Window,
        read: impl Fn(&mut Tx, i64, usize) -> Result<Vec<R>, StoreError> + Clone + Send + 'static,
        number: fn(&R) -> i64,
        show: impl Fn(R) -> Option<T>,
    ) -> Result<Page<T>, Error> {
        let (mut before, mut items) = (window.start()?.unwrap_or(i64::MAX), Vec::new());
        let (mut scanned, mut step) = (0, window.limit.min(AT_ONCE) + 1);
        loop {
            let read = read.clone();
            let part = self.0.reader.read(move |tx| read(tx, before, step)).await?;
            let is_last = part.len() < step;
            for row in part {
                if items.len() >= window.limit || scanned >= SCANNED {
                    return Ok(Page { items, next: Some(before.to_string()) });
                }
                (before, scanned) = (number(&row), scanned + 1);
                items.extend(show(row));
            }
            if is_last {
                return Ok(Page { items, next: None });
            }
            step = AT_ONCE;
        }
    }
}
