use std::sync::Arc;

use super::categorical;
use super::dist::Dist;
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::family::{Family, Tie};
use crate::error::{Result, err};
use crate::expr::{ArrayFunc, Expr, Series, Token, lag_from};
use crate::graph::Sym;
use crate::random::Rng;

distribution! {
    /// A state from 1 to K in each row, which follows from the state in the row before:
    /// `markov(first, from_1, ..., from_K)` in formulas. Rows are taken in the order given.
    ///
    /// Wherever the data lack the state it is hidden, and is summed out by the forward algorithm.
    /// [`state_probabilities`](crate::state_probabilities) then gives its chances in each row.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let mut m = Model::builder();
    /// let stay = m.param("stay", Beta::new(8, 2));
    /// let shift = m.param("shift", Exponential::new(1));
    /// let from = [[Expr::from(stay), 1 - stay], [1 - stay, stay.into()]];
    /// m.observe("z", Markov::new([0.5, 0.5], from));
    /// m.observe("y", Normal::new(shift * col("z"), 1));
    /// let line = "z ~ markov(c(0.5, 0.5), c(stay, 1 - stay), c(1 - stay, stay))";
    /// assert!(m.build()?.to_string().starts_with(line));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    Markov
}

impl Markov {
    /// The chain with these chances of each state in a `first` row, and after each state in turn.
    /// Each list is divided by its total.
    pub fn new<L: IntoIterator<Item = impl Into<Expr>>>(
        first: impl IntoIterator<Item = impl Into<Expr>>,
        from: impl IntoIterator<Item = L>,
    ) -> Self {
        let lists = [list(first)].into_iter().chain(from.into_iter().map(list));
        Self(Dist::markov(lists.collect(), lag_from(1, 1, 0)))
    }

    /// A separate chain for each group of `column`.
    #[must_use]
    pub fn by(mut self, column: &str) -> Self {
        self.0.args.pop();
        self.0.args.push(Series::by(column).lag_from(1, 1, 0));
        self
    }
}

fn list(chances: impl IntoIterator<Item = impl Into<Expr>>) -> Expr {
    let chances: Vec<Expr> = chances.into_iter().map(Into::into).collect();
    Expr::apply(Token::Array(ArrayFunc::List, chances.len()), chances)
}

impl<A> Dist<A> {
    /// `follows` is `lag(1, 1, 0)`, which is 1 in a row that has one before it. As an argument it
    /// says which rows are one series, to all that must know.
    pub(crate) fn markov(mut lists: Vec<A>, follows: A) -> Self {
        let states = lists.len().saturating_sub(1);
        lists.push(follows);
        Self { family: Arc::new(Chain { states }), args: lists }
    }
}

/// Its arguments are the lists, written out once a model is expanded, and then the lag. A row has
/// no density by itself. It is drawn as a first row is, once the chances of that are replaced.
#[derive(Debug)]
struct Chain {
    states: usize,
}

impl Family for Chain {
    fn name(&self) -> &'static str {
        "markov"
    }

    fn own_arg(&self, _: usize) -> &'static Arg {
        &const { Arg::new(&["chances"], Domain::NonNegative, ArgRole::Rate) }
    }

    fn chain_states(&self) -> Option<usize> {
        Some(self.states)
    }

    fn domain(&self) -> Domain {
        Domain::Count
    }

    fn support<'g>(&self, x: Sym<'g>, _: &[Sym<'g>]) -> [Sym<'g>; 2] {
        [x.constant(1.0), x.constant(self.states as f64)]
    }

    fn log_density<'g>(&self, x: Sym<'g>, _: &[Sym<'g>]) -> Sym<'g> {
        x.constant(0.0)
    }

    fn ln_tails<'g>(&self, _: Sym<'g>, _: Tie, _: &[Sym<'g>]) -> Result<[Sym<'g>; 2]> {
        Err(err!(Model, "`markov` has no CDF, so it cannot be censored or truncated"))
    }

    fn centre<'g>(&self, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        categorical::FAMILY.centre(&args[..self.states])
    }

    fn draw(&self, rng: &mut Rng, args: &[&[f64]], out: &mut [f64]) {
        Family::draw(&categorical::FAMILY, rng, &args[..self.states], out);
    }

    fn text(&self, args: &[String]) -> String {
        let (follows, lists) = args.split_last().expect("a chain has its lag");
        let end = follows.find(", by = ").map_or(")", |at| &follows[at..]);
        format!("markov({}{end}", lists.join(", "))
    }
}
