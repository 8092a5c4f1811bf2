//! Where the rows of a prediction come from: one model, or a mixture of several.

use std::sync::Arc;

use super::request::{self, Request};
use super::series::Forecast;
use crate::error::Result;
use crate::warning::Warning;

#[derive(Clone)]
pub(super) enum Rows {
    Single(Request),
    Series(Forecast),
    Mixture(Arc<Vec<Member>>),
}

/// One model's part in a mixture.
pub(super) struct Member {
    pub(super) name: String,
    pub(super) rows: Rows,
    /// The draws that it gives, which are the same at every row.
    pub(super) picks: Vec<usize>,
}

/// Gives the quantity at a row for every draw, with one thread's working memory.
pub(super) enum Reader<'a> {
    Single(&'a Request, request::Workspace),
    Series(&'a Forecast),
    Mixture(Vec<(Reader<'a>, &'a [usize])>, Vec<f64>),
}

impl Rows {
    pub(super) fn draws(&self) -> usize {
        match self {
            Self::Single(request) => request.plan.draws.count(),
            Self::Series(_) => self.first().plan.draws.count(),
            Self::Mixture(members) => members.iter().map(|member| member.picks.len()).sum(),
        }
    }

    /// Roughly the operations for each row.
    pub(super) fn work(&self) -> usize {
        match self {
            Self::Single(request) => request.work(),
            Self::Series(_) => self.draws(),
            Self::Mixture(members) => members.iter().map(|member| member.rows.work()).sum(),
        }
    }

    /// The request whose name and predictors describe the rows.
    pub(super) fn first(&self) -> &Request {
        match self {
            Self::Single(request) | Self::Series(Forecast { request, .. }) => request,
            Self::Mixture(members) => members[0].rows.first(),
        }
    }

    pub(super) fn warnings(&self) -> Vec<Warning> {
        match self {
            Self::Single(_) | Self::Series(_) => self.first().plan.draws.typed_warnings(),
            Self::Mixture(members) => members.iter().flat_map(Member::warnings).collect(),
        }
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        match self {
            Self::Single(request) => Reader::Single(request, request.workspace()),
            Self::Series(forecast) => Reader::Series(forecast),
            Self::Mixture(members) => {
                let readers =
                    members.iter().map(|member| (member.rows.reader(), &member.picks[..]));
                Reader::Mixture(readers.collect(), Vec::new())
            }
        }
    }
}

impl Member {
    fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.rows.warnings().into_iter().map(|warning| warning.within(&format!("`{}`", self.name)))
    }
}

impl Reader<'_> {
    /// The values at `row`, which may not be finite.
    pub(super) fn row(&mut self, row: usize) -> Result<&[f64]> {
        match self {
            Self::Single(request, workspace) => request.row(workspace, row),
            Self::Series(forecast) => forecast.row(row),
            Self::Mixture(members, mixed) => {
                mixed.clear();
                for (reader, picks) in members {
                    let values = reader.row(row)?;
                    mixed.extend(picks.iter().map(|&draw| values[draw]));
                }
                Ok(mixed)
            }
        }
    }
}
