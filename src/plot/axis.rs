//! An axis: its range, and round ticks whose labels do not touch.

use kuva::render::render_utils::compute_tick_step;

use super::text;
use crate::error::{Result, err};
use crate::expr::number;

/// The size of tick labels, legends and notes.
pub(super) const SMALL: u32 = 12;

/// The largest magnitude that can be drawn. It leaves room to subtract and pad.
pub(super) const LARGEST: f64 = 1e305;

/// A range of values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extent {
    pub lo: f64,
    pub hi: f64,
}

impl Extent {
    pub const EMPTY: Self = Self { lo: f64::INFINITY, hi: f64::NEG_INFINITY };

    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        values.into_iter().fold(Self::EMPTY, |all, x| all.join(Self { lo: x, hi: x }))
    }

    /// A range that a user gave. `what` names it.
    pub fn checked(what: &str, lo: f64, hi: f64) -> Result<Self> {
        let extent = Self { lo, hi };
        if -LARGEST <= lo && hi <= LARGEST && extent.is_wide() {
            return Ok(extent);
        }
        let (lo, hi) = (number(lo), number(hi));
        Err(err!(
            Setting,
            "{what} run from {lo} to {hi}; give two distinct finite numbers, the lower first"
        ))
    }

    pub fn join(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    pub fn meet(self, other: Self) -> Self {
        Self { lo: self.lo.max(other.lo), hi: self.hi.min(other.hi) }
    }

    pub fn span(self) -> f64 {
        self.hi - self.lo
    }

    pub fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    /// Whether there are enough numbers between the ends to tell ticks and bins apart.
    pub fn is_wide(self) -> bool {
        self.span() > (1e-13 * self.lo.abs().max(self.hi.abs())).max(1e-300)
    }

    pub fn grown(self, by: f64) -> Self {
        Self { lo: self.lo - by, hi: self.hi + by }
    }

    /// This, or if it is empty or a single value, something around it.
    pub fn widened(self) -> Self {
        match self {
            _ if self.is_wide() => self,
            _ if self.lo > self.hi => Self { lo: 0.0, hi: 1.0 },
            _ => self.grown(if self.lo.abs() < 1e-280 { 1.0 } else { self.lo.abs() / 10.0 }),
        }
    }

    /// The value that is `share` of the way along.
    pub fn at(self, share: f64) -> f64 {
        if share == 1.0 { self.hi } else { self.lo + share * self.span() }
    }

    /// How far along `x` is: 0 at the lower end and 1 at the upper. It is always finite.
    pub fn share(self, x: f64) -> f64 {
        ((x - self.lo) / self.span()).clamp(-1e9, 1e9)
    }

    /// `count` evenly spaced values, with both ends.
    pub fn spaced(self, count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(move |k| self.at(k as f64 / (count - 1) as f64))
    }

    /// The round step that cuts this into about `count` parts.
    pub fn step(self, count: usize) -> f64 {
        compute_tick_step(0.0, self.span(), count)
    }
}

/// What is marked along an axis.
#[derive(Clone, Debug, Default)]
pub(super) enum Ticks {
    #[default]
    Numbers,
    /// Whole numbers only.
    Counts,
    /// A name at each of 0, -1, -2 and so on, so that they read downwards.
    Names(Vec<String>),
    /// A name at each of 0, 1, 2 and so on.
    Groups(Vec<String>),
    None,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Axis {
    /// `None` where a neighbouring panel carries the label.
    pub label: Option<String>,
    pub limits: Option<(f64, f64)>,
    pub ticks: Ticks,
    /// Whether the figure's setters pass this axis by.
    pub fixed: bool,
}

impl Axis {
    pub fn labelled(label: &str) -> Self {
        Self { label: Some(label.to_owned()), ..Self::default() }
    }

    /// The user's limits, or else what is `drawn` with a margin.
    pub fn extent(&self, drawn: Extent) -> Result<Extent> {
        if let Some((lo, hi)) = self.limits {
            return Extent::checked("the limits of an axis", lo, hi);
        }
        let drawn = drawn.widened();
        Ok(match &self.ticks {
            Ticks::Names(names) => Extent { lo: 0.4 - names.len() as f64, hi: 0.6 },
            Ticks::Groups(names) => Extent { lo: -0.5, hi: names.len() as f64 - 0.5 },
            _ => drawn.grown(0.03 * drawn.span()),
        })
    }

    /// The ticks of an axis that is `length` pixels long. `room` is the length that a label needs.
    pub fn ticks(&self, extent: Extent, length: f64, room: fn(&str) -> f64) -> Vec<(f64, String)> {
        let least = match &self.ticks {
            Ticks::None => return Vec::new(),
            Ticks::Names(names) => {
                let all = names.iter().enumerate().map(|(k, name)| (-(k as f64), name.clone()));
                return all.filter(|(at, _)| extent.contains(*at)).collect();
            }
            Ticks::Groups(names) => return group_ticks(names, extent, length / extent.span()),
            Ticks::Counts => 1.0,
            Ticks::Numbers => 0.0,
        };
        let mut best = Vec::new();
        for count in 1..=20 {
            let step = extent.step(count).max(least);
            let ticks = multiples(extent, if step == 2.5 && least > 0.0 { 2.0 } else { step });
            let gap = ticks
                .get(1)
                .map_or(f64::INFINITY, |next| length * ((next.0 - ticks[0].0) / extent.span()));
            if ticks.iter().any(|(_, label)| room(label) > gap) {
                break;
            }
            // A lone tick gives no scale, so spacing gives way until there are two.
            if best.len() < 2 || gap >= (length / 8.0).clamp(32.0, 90.0) {
                best = ticks;
            }
        }
        best
    }
}

/// The names of groups that stand `gap` pixels apart. Where they are close, some go unnamed.
fn group_ticks(names: &[String], extent: Extent, gap: f64) -> Vec<(f64, String)> {
    /// A name is shortened to no fewer pixels than this.
    const LEGIBLE: f64 = 70.0;
    let needed = names.iter().map(|name| across(name)).fold(0.0, f64::max).min(LEGIBLE);
    let stride = (needed / gap).ceil().max(1.0);
    let named = (0..).map(f64::from).zip(names).step_by(stride as usize);
    let shown = named.filter(|(at, _)| extent.contains(*at));
    shown.map(|(at, name)| (at, text::shorten(name, SMALL, stride * gap - 8.0))).collect()
}

/// The room that a label needs along a horizontal axis.
pub(super) fn across(label: &str) -> f64 {
    text::width(label, SMALL) + 8.0
}

/// The room that a label needs along a vertical axis.
pub(super) fn upright(_: &str) -> f64 {
    f64::from(SMALL) + 4.0
}

/// The multiples of a round `step`, each with just the digits that the step needs.
fn multiples(extent: Extent, step: f64) -> Vec<(f64, String)> {
    let power = |x: f64| (x.abs().log10() + 1e-9).floor() as i32;
    let quarter = (step / 10f64.powi(power(step)) - 2.5).abs() < 0.1;
    let finest = power(step) - i32::from(quarter);
    let plain =
        (-4..7).contains(&power(extent.lo.abs().max(extent.hi.abs()))) || (-4..3).contains(&finest);
    let label = |x: f64| match x {
        _ if plain => format!("{x:.*}", (-finest).max(0) as usize),
        0.0 => "0".to_owned(),
        _ => format!("{x:.*e}", (power(x) - finest).max(0) as usize),
    };
    let first = (extent.lo / step - 1e-9).ceil() as i64;
    let last = (extent.hi / step + 1e-9).floor() as i64;
    (first..=last).map(|k| k as f64 * step).map(|x| (x, label(x))).collect()
}
