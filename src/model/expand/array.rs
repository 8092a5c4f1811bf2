//! An array as a rule that gives the expression of any entry.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::axis::{Axis, describe};
use super::output::Output;
use crate::error::{Error, Result, err};
use crate::expr::{Dense, Expr, Index};
use crate::limits;

type Rule = dyn Fn(&mut Output, &[Index]) -> Result<Expr>;

/// With no axes it is one number. Any entry may still differ from row to row.
#[derive(Clone)]
pub(super) struct Array {
    pub(super) axes: Vec<Axis>,
    /// What messages call it.
    pub(super) name: Option<String>,
    pub(super) structure: Structure,
    pub(super) reach: Reach,
    /// The whole of it, if that is worked out at once.
    pub(super) dense: Option<Arc<Dense>>,
    rule: Rc<Rule>,
    known: Rc<RefCell<FxHashMap<Vec<Index>, Expr>>>,
    /// How many rules call each other to give an entry.
    depth: usize,
}

/// What is known of a matrix.
#[derive(Clone, Default)]
pub(super) enum Structure {
    #[default]
    General,
    /// A correlation matrix, with its lower factor.
    Correlation(Rc<Array>),
    CorrelationFactor,
    /// A number times a matrix that no parameter changes.
    Scaled(Expr, Rc<Array>),
    /// It has a row for each of any table's rows.
    Columns,
}

/// What the entries are worked out from, each from its own position alone.
#[derive(Clone, Default)]
pub(super) struct Reach {
    /// Whether that is the data and nothing else.
    pub(super) is_fixed: bool,
    /// The arrays in the data.
    pub(super) arrays: Vec<Arc<str>>,
    /// If nothing else ties it to the fitted points, the columns that place them.
    pub(super) coordinates: Option<Vec<String>>,
}

impl Array {
    pub(super) fn new(
        axes: Vec<Axis>,
        rule: impl Fn(&mut Output, &[Index]) -> Result<Expr> + 'static,
    ) -> Self {
        Self {
            axes,
            name: None,
            structure: Structure::General,
            reach: Reach::default(),
            dense: None,
            rule: Rc::new(rule),
            known: Rc::default(),
            depth: 1,
        }
    }

    /// An array whose `rule` takes only plain numbers for positions, except along the axis `long`.
    pub(super) fn written_out(
        axes: Vec<Axis>,
        long: Option<usize>,
        rule: impl Fn(&mut Output, &[Index]) -> Result<Expr> + 'static,
    ) -> Self {
        let lens: Vec<usize> = axes.iter().map(Axis::len).collect();
        Self::new(axes, move |out, index| choose(out, &mut index.to_vec(), &lens, long, &rule))
    }

    /// The array with these `entries`, of which the last axis changes fastest.
    pub(super) fn of_entries(axes: Vec<Axis>, entries: Vec<Expr>) -> Self {
        let own = axes.clone();
        Self::written_out(
            axes,
            None,
            move |_, index| Ok(entries[offset(&own, index, None)].clone()),
        )
    }

    pub(super) fn scalar(value: Expr) -> Self {
        Self::new(Vec::new(), move |_, _| Ok(value.clone()))
    }

    /// The number of entries.
    pub(super) fn len(&self) -> usize {
        self.axes.iter().map(Axis::len).fold(1, usize::saturating_mul)
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Notes that the rule calls those of `operands`.
    pub(super) fn above<'a>(self, operands: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let depth = self.depth + operands.into_iter().map(|array| array.depth).max().unwrap_or(0);
        let what = "operations on vectors and matrices in turn";
        limits::check(what, &[depth], 2 * limits::NESTING, "work on single entries instead")?;
        Ok(Self { depth, ..self })
    }

    pub(super) fn at(&self, out: &mut Output, index: &[Index]) -> Result<Expr> {
        if let Some(entry) = self.known.borrow().get(index) {
            return Ok(entry.clone());
        }
        out.spend(1)?;
        let entry = (self.rule)(out, index)?;
        let entry = out.share(entry)?;
        self.known.borrow_mut().insert(index.to_vec(), entry.clone());
        Ok(entry)
    }

    /// Entry `k` of a vector, or the one number.
    pub(super) fn entry(&self, out: &mut Output, k: usize) -> Result<Expr> {
        self.at(out, &[Index::At(k)][..self.axes.len()])
    }

    pub(super) fn cell(&self, out: &mut Output, row: usize, column: usize) -> Result<Expr> {
        self.at(out, &[Index::At(row), Index::At(column)])
    }

    /// Every entry of a vector.
    pub(super) fn entries(&self, out: &mut Output) -> Result<Vec<Expr>> {
        (0..self.axes.first().map_or(1, Axis::len)).map(|k| self.entry(out, k)).collect()
    }

    /// Its name and shape, as in "`v` is a vector of 3".
    pub(super) fn described(&self, otherwise: &str) -> String {
        let name = self.name.as_ref().map_or(otherwise.to_owned(), |name| format!("`{name}`"));
        format!("{name} is {}", describe(&self.axes))
    }

    /// The error for this standing where `needs` says what is needed.
    pub(super) fn misfit(&self, needs: &str) -> Error {
        err!(Shape, "{needs}, but {}", self.described("what is given")).naming(&self.name)
    }

    /// The error for this and `other` not fitting together in `operation`.
    pub(super) fn clash(&self, other: &Self, operation: &str) -> Error {
        let (left, right) = (self.described("the first"), other.described("the second"));
        let error = err!(Shape, "the sizes in `{operation}` do not fit: {left}, and {right}");
        error.naming(self.name.iter().chain(&other.name))
    }
}

/// The plain number that a position is, where a rule was promised one.
pub(super) fn plain(index: &Index) -> usize {
    match index {
        Index::At(position) => *position,
        _ => unreachable!("a written-out axis has only plain positions"),
    }
}

/// The place of `index` among all positions on the axes other than `long`.
pub(super) fn offset(axes: &[Axis], index: &[Index], long: Option<usize>) -> usize {
    let short = (0..axes.len()).filter(|&k| Some(k) != long);
    short.fold(0, |offset, k| offset * axes[k].len() + plain(&index[k]))
}

/// The entry at `index`, as a choice among those at plain positions.
fn choose(
    out: &mut Output,
    index: &mut [Index],
    lens: &[usize],
    long: Option<usize>,
    rule: &Rule,
) -> Result<Expr> {
    let is_open = |&k: &usize| Some(k) != long && !matches!(index[k], Index::At(_));
    let Some(axis) = (0..index.len()).find(is_open) else { return rule(out, index) };
    out.spend(lens[axis])?;
    let chooser = index[axis].clone();
    let mut choices = Vec::with_capacity(lens[axis]);
    for position in 0..lens[axis] {
        index[axis] = Index::At(position);
        choices.push(choose(out, index, lens, long, rule)?);
    }
    index[axis] = chooser;
    out.choose(&index[axis], choices)
}
