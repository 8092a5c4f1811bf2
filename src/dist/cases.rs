//! The lines `y | test ~ ...` of one outcome, as one family. All that match a row add up.

use std::sync::Arc;

use super::domain::{Arg, ArgRole, Domain};
use super::family::{Family, Part, Tie, draw_at, joint_domain};
use crate::error::{Result, err};
use crate::graph::{Interval, Sym};
use crate::random::Rng;

static TEST: Arg = Arg::new(&["test"], Domain::Real, ArgRole::Rate);

/// Each part's arguments come after its test.
#[derive(Debug)]
pub(super) struct Cases(pub(super) Vec<Part>);

fn test<T: Copy>(part: &Part, args: &[T]) -> T {
    args[part.args.start - 1]
}

impl Family for Cases {
    fn name(&self) -> &'static str {
        "cases"
    }

    fn title(&self) -> String {
        "a line with a condition".to_owned()
    }

    fn parts(&self) -> &[Part] {
        &self.0
    }

    fn around(&self, parts: Vec<Part>) -> Option<Arc<dyn Family>> {
        Some(Arc::new(Self(parts)))
    }

    fn own_arg(&self, _: usize) -> &'static Arg {
        &TEST
    }

    fn test_of(&self, k: usize) -> Option<usize> {
        Some(self.0[k].args.start - 1)
    }

    /// A `custom` density does not say whether it is discrete, so the other lines decide.
    fn domain(&self) -> Domain {
        let mut known = self.0.iter().filter(|part| part.family.name() != "custom").peekable();
        if known.peek().is_some() && known.all(|part| part.family.is_discrete()) {
            return Domain::Count;
        }
        joint_domain(&self.0)
    }

    /// A row that no line matches may hold anything.
    fn support<'g>(&self, x: Sym<'g>, _: &[Sym<'g>]) -> [Sym<'g>; 2] {
        [Interval::ALL.lo, Interval::ALL.hi].map(|end| x.constant(end))
    }

    fn check_own(&self, args: &[Sym<'_>]) -> Result<()> {
        if self.0.iter().any(|part| test(part, args).has_param()) {
            return Err(err!(
                Model,
                "a condition depends on a parameter, but must be of data alone"
            ));
        }
        Ok(())
    }

    fn log_density<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        let each = self.0.iter().map(|part| {
            test(part, args)
                .select(part.family.ln_density_anywhere(x, part.own(args)), x.constant(0.0))
        });
        x.graph().sum(each)
    }

    fn ln_tails<'g>(&self, _: Sym<'g>, _: Tie, _: &[Sym<'g>]) -> Result<[Sym<'g>; 2]> {
        Err(err!(Model, "lines with conditions have no one CDF"))
    }

    /// NaN in a row that has no line, or several.
    fn centre<'g>(&self, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        let nothing = args[0].constant(f64::NAN);
        let mut centre = nothing;
        for part in &self.0 {
            centre = test(part, args).select(part.family.centre(part.own(args))?, centre);
        }
        let matches = nothing.graph().sum(self.0.iter().map(|part| test(part, args).truth()));
        Some(matches.equals(nothing.constant(1.0)).select(centre, nothing))
    }

    fn has_mean(&self) -> bool {
        self.0.iter().all(|part| part.family.has_mean())
    }

    /// NaN in a row that has no line, or several.
    fn draw(&self, rng: &mut Rng, args: &[&[f64]], out: &mut [f64]) {
        let passes = |part: &Part, at: usize| test(part, args)[at] != 0.0;
        let has_one_line = |&at: &usize| self.0.iter().filter(|part| passes(part, at)).count() == 1;
        out.fill(f64::NAN);
        for part in &self.0 {
            let own = (0..out.len()).filter(|&at| passes(part, at)).filter(has_one_line);
            draw_at(&*part.family, rng, part.own(args), &own.collect::<Vec<_>>(), out);
        }
    }

    fn text(&self, args: &[String]) -> String {
        let line = |part: &Part| {
            format!("| {} ~ {}", args[part.args.start - 1], part.family.text(part.own(args)))
        };
        self.0.iter().map(line).collect::<Vec<_>>().join(", ")
    }
}
