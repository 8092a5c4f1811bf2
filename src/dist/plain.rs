//! A distribution by itself, outside any model, when its arguments are plain numbers.

use super::dist::Dist;
use super::domain::Domain;
use super::family::Tie;
use super::ordered_logit;
use crate::error::{Error, Result, err};
use crate::expr::{Expr, Token, number};
use crate::graph::{BLOCK, Graph, Interval, Sym};
use crate::{limits, random};

impl Dist {
    /// The arguments, each in its domain and all going together. The log density of a `custom` is
    /// an expression of the value and not a number, so 0 stands in its place.
    pub(crate) fn numbers(&self) -> Result<Vec<f64>> {
        let family = &self.family;
        family.check_parts()?;
        let mut numbers = Vec::with_capacity(self.args.len());
        for (k, arg) in self.args.iter().enumerate() {
            let value = if is_of_value(arg) { 0.0 } else { self.evaluate(k, &[0.0])?[0] };
            if family.arg(k).domain.first_outside(&[value]).is_some() {
                return Err(family.bad_arg(k, value, "invalid argument"));
            }
            numbers.push(value);
        }
        let name = family.name();
        let Interval { lo, hi } = self.support(&numbers);
        if lo > hi || (lo == hi && !family.is_discrete()) {
            let (lo, hi) = (number(lo), number(hi));
            return Err(err!(
                InvalidValue,
                "`{name}` runs from {lo} to {hi}; its lower end must be below its upper end"
            ));
        }
        if family.is(&ordered_logit::FAMILY)
            && let Some(pair) = numbers[1..].windows(2).find(|pair| pair[0] > pair[1])
        {
            let (from, to) = (number(pair[0]), number(pair[1]));
            return Err(err!(
                InvalidValue,
                "the cutpoints of `{name}` fall from {from} to {to}; put them in rising order"
            ));
        }
        let graph = Graph::new();
        family.check(&constants(&graph, &numbers))?;
        Ok(numbers)
    }

    pub(crate) fn log_density(&self, x: &[f64]) -> Result<Vec<f64>> {
        let numbers = self.numbers()?;
        let family = &self.family;
        let name = self.family.name();
        self.check_values(x)?;
        let graph = Graph::new();
        let mut args = constants(&graph, &numbers);
        let mut columns = vec![x.to_vec()];
        for k in (0..args.len()).filter(|&k| is_of_value(&self.args[k])) {
            args[k] = graph.column(columns.len(), Interval::ALL);
            columns.push(self.evaluate(k, x)?);
        }
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        let density = family.log_density(graph.column(0, family.domain().range()), &args);
        let mut values = density.evaluate(&columns, x.len());
        let Interval { lo, hi } = self.support(&numbers);
        let kind = if family.is_discrete() { Domain::Count } else { Domain::Real };
        for (at, (value, &x)) in values.iter_mut().zip(x).enumerate() {
            let inside = lo <= x && x <= hi && kind.first_outside(&[x]).is_none();
            // The log-Normal's formula has no value at 0, where its limit is minus infinity.
            if !inside || (value.is_nan() && (x == lo || x == hi)) {
                *value = f64::NEG_INFINITY;
            } else if value.is_nan() {
                let place = at + 1;
                let x = number(x);
                let error =
                    err!(InvalidValue, "value {place}: the log density of `{name}` at {x} is NaN");
                return Err(error.at_index(at));
            }
        }
        Ok(values)
    }

    /// `ln P(X <= x)` and `ln P(X > x)` at each of `x`.
    pub(crate) fn ln_tails(&self, x: &[f64]) -> Result<[Vec<f64>; 2]> {
        let graph = Graph::new();
        let args = constants(&graph, &self.numbers()?);
        self.check_values(x)?;
        let tails = self.family.ln_tails(graph.column(0, Interval::ALL), Tie::Lower, &args)?;
        Ok(tails.map(|tail| tail.evaluate(&[x], x.len())))
    }

    fn check_values(&self, x: &[f64]) -> Result<()> {
        let Some(at) = x.iter().position(|x| x.is_nan()) else { return Ok(()) };
        let place = at + 1;
        let name = self.family.name();
        Err(err!(InvalidValue, "value {place} is NaN, where `{name}` has no density").at_index(at))
    }

    pub(crate) fn sample(&self, draws: usize, seed: u64) -> Result<Vec<f64>> {
        limits::check_draws(draws, 1)?;
        let name = self.family.name();
        let numbers = self.numbers()?;
        self.family.check_can_draw()?;
        let args: Vec<_> = numbers.iter().map(|&x| vec![x; BLOCK.min(draws)]).collect();
        let args: Vec<_> = args.iter().map(Vec::as_slice).collect();
        // Two families given one seed must not share their noise.
        let mut rng = random::stream(seed, name, 0);
        let mut values = vec![0.0; draws];
        for block in values.chunks_mut(BLOCK) {
            self.family.draw(&mut rng, &args, block);
            if block.iter().any(|x| x.is_nan()) {
                let call = self.family.text_of_numbers(&numbers);
                return Err(err!(
                    InvalidValue,
                    "a draw from `{call}` is beyond the range of numbers; \
                     use less extreme arguments"
                ));
            }
        }
        Ok(values)
    }

    /// Argument `k` at each of the values `x`.
    fn evaluate(&self, k: usize, x: &[f64]) -> Result<Vec<f64>> {
        self.args[k].evaluate(x.len(), |token| match token {
            Token::This => Ok(x),
            _ => Err(self.not_plain(k)),
        })
    }

    fn not_plain(&self, k: usize) -> Error {
        err!(
            Model,
            "the `{}` of `{}` uses a parameter or a column; outside a model, give plain numbers",
            self.family.arg(k).names[0],
            self.family.name()
        )
    }

    fn support(&self, numbers: &[f64]) -> Interval {
        let graph = Graph::new();
        let [lo, hi] = self.family.support(graph.constant(0.0), &constants(&graph, numbers));
        Interval::new(lo.range().lo, hi.range().hi)
    }
}

fn is_of_value(arg: &Expr) -> bool {
    arg.tokens.iter().any(|token| matches!(token, Token::This))
}

fn constants<'g>(graph: &'g Graph, numbers: &[f64]) -> Vec<Sym<'g>> {
    numbers.iter().map(|&x| graph.constant(x)).collect()
}
