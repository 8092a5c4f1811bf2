//! One axis of a vector or matrix.

use std::sync::Arc;

use crate::expr::Index;

#[derive(Clone, Debug)]
pub(crate) enum Axis {
    /// Positions from 1 to this.
    Count(usize),
    /// The groups of a column.
    Groups { column: Arc<str>, labels: Arc<[String]> },
}

impl Axis {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Count(len) => *len,
            Self::Groups { labels, .. } => labels.len(),
        }
    }

    pub(crate) fn label(&self, position: usize) -> String {
        match self {
            Self::Count(_) => (position + 1).to_string(),
            Self::Groups { labels, .. } => labels[position].clone(),
        }
    }

    pub(super) fn position(&self, label: &str) -> Option<usize> {
        match self {
            Self::Count(len) => label.parse::<usize>().ok()?.checked_sub(1).filter(|k| k < len),
            Self::Groups { labels, .. } => labels.iter().position(|own| own == label),
        }
    }

    pub(crate) fn groups(&self) -> Option<&str> {
        match self {
            Self::Count(_) => None,
            Self::Groups { column, .. } => Some(column),
        }
    }

    /// Whether this is the axis of a table of `rows` rows.
    pub(super) fn is_rows(&self, rows: usize) -> bool {
        matches!(self, Self::Count(len) if *len == rows)
    }

    /// Whether entries along the two can be paired: they are as long, and not of different groups.
    pub(super) fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Groups { labels, .. }, Self::Groups { labels: other, .. }) => labels == other,
            _ => self.len() == other.len(),
        }
    }

    /// The position that each row's value in `column` names.
    pub(super) fn by(&self, column: &Arc<str>) -> Index {
        match self {
            Self::Count(len) => Index::Number { column: column.clone(), len: *len },
            Self::Groups { column: groups, .. } => {
                Index::Level { column: column.clone(), groups: groups.clone() }
            }
        }
    }

    /// The position that the value `at` a position of the data's `vector` names.
    pub(super) fn listed(&self, vector: &Arc<str>, at: Index) -> Index {
        let groups = self.groups().map(Arc::from);
        Index::Listed { vector: vector.clone(), at: Box::new(at), groups, len: self.len() }
    }

    /// The position of each entry in a prior over this axis, where the table has `rows` rows.
    pub(super) fn own(&self, rows: usize) -> Index {
        match self {
            Self::Count(len) if *len == rows => Index::Row,
            Self::Count(len) => Index::own(*len),
            Self::Groups { column, .. } => self.by(column),
        }
    }
}

/// A shape in words, to follow "is".
pub(super) fn describe(axes: &[Axis]) -> String {
    let size = |axis: &Axis| match axis.groups() {
        Some(column) => format!("{} (the groups of `{column}`)", axis.len()),
        None => axis.len().to_string(),
    };
    let sizes = axes.iter().map(size).collect::<Vec<_>>().join(" x ");
    match axes.len() {
        0 => "one number".to_owned(),
        1 => format!("a vector of {sizes}"),
        2 => format!("a {sizes} matrix"),
        _ => format!("a {sizes} array"),
    }
}

pub(super) fn all_match(axes: &[Axis], others: &[Axis]) -> bool {
    axes.len() == others.len() && axes.iter().zip(others).all(|(axis, other)| axis.matches(other))
}

/// Every position on `axes`, with the last changing fastest. Along the axis `long`, if there is one,
/// each has `along` in place of a number.
pub(super) fn positions(axes: &[Axis], long: Option<(usize, Index)>) -> Vec<Vec<Index>> {
    let mut all = vec![Vec::new()];
    for (k, axis) in axes.iter().enumerate() {
        let own: Vec<Index> = match &long {
            Some((long, along)) if *long == k => vec![along.clone()],
            _ => (0..axis.len()).map(Index::At).collect(),
        };
        let extended = |start: &Vec<Index>| {
            own.iter()
                .map(|next| [&start[..], std::slice::from_ref(next)].concat())
                .collect::<Vec<_>>()
        };
        all = all.iter().flat_map(extended).collect();
    }
    all
}

/// The axis that is best left to a look-up while the others are written out: the longest of
/// groups, or else the longest.
pub(super) fn longest(axes: &[Axis]) -> Option<usize> {
    (0..axes.len()).max_by_key(|&k| (axes[k].groups().is_some(), axes[k].len()))
}
