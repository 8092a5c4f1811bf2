//! A fit's `precis`.

use std::fmt;

use super::Fit;
use crate::arrange::Arrange;
use crate::engine::Place;
use crate::error::{Result, list};
use crate::summary::{Precis, Row, Summarize, sealed};

impl Fit {
    fn table(&self, prob: f64) -> Result<Precis> {
        let gaussian = &self.0.gaussian;
        let row = |&at: &usize| {
            let support = gaussian.schema.design.support[at];
            let ends = (support.lo, support.hi);
            Row::of_normal(&self.names()[at], gaussian.mode[at], gaussian.sd(at), ends, prob)
        };
        let rows = match &gaussian.schema.report {
            None => gaussian.top_level().iter().chain(gaussian.effects()).map(row).collect(),
            Some(report) => {
                let worked_out = gaussian.worked_out(0..report.worked_len())?;
                let entry = |((name, place), rank): ((&String, &Place), usize)| {
                    let (mean, sd, range) = match *place {
                        Place::Param(at) => {
                            (gaussian.mode[at], gaussian.sd(at), gaussian.schema.design.support[at])
                        }
                        Place::Worked(at) => (worked_out[at].0, worked_out[at].1, report.range(at)),
                    };
                    Row::of_normal(name, mean, sd, (range.lo, range.hi), prob).of_rank(Some(rank))
                };
                let entries = report.names.all.iter().zip(&report.places).zip(report.ranks());
                let is_effect = |place: &Place| matches!(place, Place::Param(at) if gaussian.effects().binary_search(at).is_ok());
                let mut entries: Vec<_> = entries.collect();
                entries.arrange_by_key(|((_, place), _)| is_effect(place));
                entries.into_iter().map(entry).collect()
            }
        };
        let gaps = self.imputed().into_iter().map(|gaps| gaps.to_string());
        let notes = self.integration_note().into_iter().chain(gaps).chain(self.warnings());
        Ok(notes.fold(Precis::new(rows, prob), Precis::with_note))
    }

    fn integration_note(&self) -> Option<String> {
        let integrated = self.0.gaussian.integrated.as_ref()?;
        let names = self.integrated_out().into_iter();
        let mut vectors: Vec<&str> =
            names.filter_map(|name| name.split(['[', '#']).next()).collect();
        vectors.dedup();
        Some(format!(
            "Integrated out by Laplace's method: {}. Log marginal likelihood {:.2}.",
            list(&vectors),
            integrated.log_marginal
        ))
    }
}

impl Summarize for Fit {}

impl sealed::Sealed for Fit {
    fn precis(&self, prob: f64) -> Result<Precis> {
        self.table(prob)
    }
}

/// The model, and the book's 89% `precis`.
impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n", self.model())?;
        match self.table(0.89) {
            Ok(table) => fmt::Display::fmt(&table, f),
            Err(error) => write!(f, "There is no table: {error}."),
        }
    }
}
