//! Scores and comparisons as tables of data.

use super::coeftab::Coeftab;
use super::comparison::{Comparison, Standing};
use super::score::Score;
use super::sensitivity::{Influence, Sensitivity};
use crate::data::{Column, Data};
use crate::summary::Row;

impl Score {
    /// A table with a row for each that was scored: its `row` from 1 and its `elpd`, and for WAIC and
    /// PSIS its `penalty` and `pareto_k`.
    pub fn to_data(&self) -> Data {
        let elpd = self.pointwise_elpd();
        let mut columns = vec![("row", (1..=elpd.len()).collect()), ("elpd", elpd.into())];
        if self.criterion().is_in_sample() {
            columns.push(("penalty", self.pointwise_penalty().into()));
            columns.push(("pareto_k", self.pareto_k().into()));
        }
        Data::of_results(columns)
    }
}

impl Comparison {
    /// A table with a row for each model, best first: `model`, `deviance`, `se`, `diff`, `diff_se`,
    /// `penalty` and `weight`.
    pub fn to_data(&self) -> Data {
        let numbers = |pick: fn(&Standing) -> f64| self.entries().iter().map(pick).collect();
        Data::of_results([
            ("model", self.entries().iter().map(Standing::name).collect()),
            ("deviance", numbers(|entry| entry.deviance().value)),
            ("se", numbers(|entry| entry.deviance().se)),
            ("diff", numbers(|entry| entry.difference().value)),
            ("diff_se", numbers(|entry| entry.difference().se)),
            ("penalty", numbers(|entry| entry.penalty().value)),
            ("weight", numbers(Standing::weight)),
        ])
    }
}

impl Coeftab {
    /// A table with a row for each estimate of each model: `model`, `name`, `mean`, `sd`, `lower`
    /// and `upper`.
    pub fn to_data(&self) -> Data {
        let mut rows = Vec::new();
        for name in self.parameters() {
            let of_each = self.models().iter().map(|model| Some((model, self.row(model, name)?)));
            rows.extend(of_each.flatten());
        }
        let numbers = |pick: fn(&Row) -> f64| rows.iter().map(|(_, row)| pick(row)).collect();
        Data::of_results([
            ("model", rows.iter().map(|(model, _)| model).collect::<Column>()),
            ("name", rows.iter().map(|(_, row)| row.name()).collect()),
            ("mean", numbers(Row::mean)),
            ("sd", numbers(Row::sd)),
            ("lower", numbers(|row| row.interval().lower)),
            ("upper", numbers(|row| row.interval().upper)),
        ])
    }
}

impl Sensitivity {
    /// A table with a row for each quantity: `name`, `prior`, `likelihood` and any `diagnosis`.
    pub fn to_data(&self) -> Data {
        let rows = || self.rows().iter();
        Data::of_results([
            ("name", rows().map(Influence::name).collect()),
            ("prior", rows().map(Influence::prior).collect()),
            ("likelihood", rows().map(Influence::likelihood).collect()),
            ("diagnosis", rows().map(|row| row.diagnosis().map(|d| d.to_string())).collect()),
        ])
    }
}
