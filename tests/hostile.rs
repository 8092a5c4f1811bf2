//! Whatever numbers an entry point is given, it answers with finite ones or with an error.
//!
//! `RETHINKING_CASES` sets the number of cases, and `RETHINKING_FIRST` the seed of the first.

#[path = "hostile/case.rs"]
mod case;
#[path = "hostile/entries.rs"]
mod entries;
#[path = "hostile/exact.rs"]
mod exact;
#[path = "hostile/threads.rs"]
mod threads;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// Thousands of times what a case takes, so that only a hang reaches it.
const PATIENCE: Duration = Duration::from_secs(120);

/// Runs `check` on each seed, and returns the share of the cases for which it says it got an answer.
fn share_answered(cases: u64, check: fn(u64) -> bool) -> f64 {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, cases) = (setting("RETHINKING_FIRST", 0), setting("RETHINKING_CASES", cases));
    let (mut answered, mut failed) = (0, Vec::new());
    for seed in first..first + cases {
        let (sender, receiver) = mpsc::channel();
        let thread = std::thread::Builder::new().name(format!("seed {seed}"));
        thread.spawn(move || sender.send(check(seed))).unwrap();
        match receiver.recv_timeout(PATIENCE) {
            Ok(answer) => answered += u32::from(answer),
            Err(RecvTimeoutError::Disconnected) => failed.push(seed),
            Err(RecvTimeoutError::Timeout) => panic!("seed {seed} hangs"),
        }
    }
    println!("{answered} of {cases} cases had an answer");
    assert!(failed.is_empty(), "the seeds {failed:?} failed");
    f64::from(answered) / cases as f64
}
