//! Reading the next rows of a large file while the last ones are being converted.

use super::layout::Layout;
use super::records::{Record, Records, Source};
use crate::error::Result;

/// A batch ends at either size. It outlasts waking a thread, and still fits in the cache.
const BATCH_BYTES: usize = 1 << 19;
const BATCH_ROWS: usize = 1 << 13;

/// Gives `take` each row below the header, in order.
pub(super) fn for_each_row(
    source: &mut dyn Source,
    layout: &Layout,
    mut take: impl FnMut(&Record) + Send,
) -> Result<()> {
    let mut records = Records::new(source, layout.separator)?;
    let (mut ready, mut next) = (Batch::default(), Batch::default());
    ready.fill(&mut records, layout)?;
    // A small file ends within its first batch, and so never starts a thread.
    if !ready.is_last {
        rayon::scope(|_| -> Result<()> {
            while !ready.is_last {
                rayon::join(
                    || ready.rows().for_each(&mut take),
                    || next.fill(&mut records, layout),
                )
                .1?;
                std::mem::swap(&mut ready, &mut next);
            }
            Ok(())
        })?;
    }
    ready.rows().for_each(take);
    Ok(())
}

#[derive(Default)]
struct Batch {
    /// Those past `len` are kept for their buffers.
    records: Vec<Record>,
    len: usize,
    is_last: bool,
}

impl Batch {
    fn fill(&mut self, source: &mut Records<'_>, layout: &Layout) -> Result<()> {
        self.len = 0;
        let mut bytes = 0;
        while bytes < BATCH_BYTES && self.len < BATCH_ROWS {
            if self.len == self.records.len() {
                self.records.push(Record::default());
            }
            let record = &mut self.records[self.len];
            if !source.next(record)? {
                self.is_last = true;
                break;
            }
            if record.line > layout.header.line {
                layout.check(record)?;
                bytes += record.bytes();
                self.len += 1;
            }
        }
        Ok(())
    }

    fn rows(&self) -> impl Iterator<Item = &Record> {
        self.records[..self.len].iter()
    }
}
