//! Decides whether a run that fell short tries again, and how.
//!
//! Each attempt warms up afresh from where the chains stand, and its draws replace the last.

use super::chain::Schedule;
use super::settings::Settings;
use crate::draws::{Draws, Shortfall};

/// The iterations after the warm-up of all attempts together, as a multiple of the first's.
const BUDGET: usize = 16;

const MOST_ATTEMPTS: usize = 4;

/// With fewer draws in a chain, even independent ones would often count as too few.
const FEWEST_DRAWS: usize = 150;

/// An attempt aims at this many times the effective sample that it needs, since R-hat passes 1.01
/// by chance until there is about that much.
const MARGIN: f64 = 4.0;

/// A second warm-up is at least this long, unless the user chose its length.
const LONG_WARMUP: usize = 500;

/// The attempt to follow those in `done`, the last of which gave `draws`, if one is needed and can
/// help.
pub(super) fn next(settings: &Settings, done: &[Schedule], draws: &Draws) -> Option<Schedule> {
    let last = done.last()?;
    let left = BUDGET - done.iter().map(|schedule| schedule.thinning).sum::<usize>();
    let exhausted = done.len() == MOST_ATTEMPTS || left < last.thinning;
    if !settings.persist || settings.draws < FEWEST_DRAWS || exhausted {
        return None;
    }
    let Shortfall { ess_share, unmixed, diverged, modes } = draws.shortfall()?;
    // The first attempt may only have adapted badly, so its sample says little about the next.
    let hopeless = done.len() > 1 && ess_share * (left as f64) < last.thinning as f64 / 2.0;
    if modes || hopeless {
        return None;
    }
    let wanted = if unmixed { (MARGIN / ess_share).clamp(2.0, 4.0).ceil() as usize } else { 1 };
    let thinning = (wanted * last.thinning).min(left);
    Some(Schedule {
        attempt: done.len(),
        warmup: settings.warmup.unwrap_or(last.warmup.max(LONG_WARMUP)),
        // What would be too little for another attempt goes to this one.
        thinning: if done.len() > 1 && left < 3 * thinning { left } else { thinning },
        caution: last.caution + u32::from(diverged),
        ..*last
    })
}
