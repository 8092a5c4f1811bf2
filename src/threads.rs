//! Jobs on the pool of threads: a limit on how many they use, and values that they work out once.

use std::sync::OnceLock;

use crate::error::{Result, err};

/// More threads than any machine has cores.
const MOST: usize = 4096;

/// Runs `job` with at most `threads` threads, so that a refit cannot starve its host.
///
/// Without it, large jobs share rayon's global pool, which has one thread for each core. Results
/// do not depend on the number.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// let alone = rethinking::with_threads(1, || nuts(&model, &data, 42))?;
/// assert_eq!(alone.get("p")?, nuts(&model, &data, 42)?.get("p")?);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// `threads` is 0 or they cannot be started; or the job's own error.
pub fn with_threads<T: Send>(threads: usize, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if !(1..=MOST).contains(&threads) {
        return Err(err!(
            Setting,
            "the number of threads is {threads}; it must be from 1 to {MOST}"
        ));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| err!(Io, "could not start {threads} threads: {error}"))?.install(job)
}

/// The value in `cell`, worked out if it is empty. `get_or_init` alone could deadlock, since a thread
/// that waits for the pool may be handed another call for the same value.
pub(crate) fn cached<T>(cell: &OnceLock<T>, work_out: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = work_out();
        cell.get_or_init(|| value)
    })
}
