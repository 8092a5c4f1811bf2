//! A distribution by itself, outside any model, when its arguments are plain numbers.

use super::{Dist, Domain, ordered_logit};
use crate::error::{Error, Result, err};
use crate::expr::{Expr, Token, number};
use crate::graph::{BLOCK, Graph, Interval, Sym};
use crate::{limits, random};

impl Dist {
    /// The arguments, each in its domain and all going together. The log density of a `custom` is
    /// an expression of the value and not a number, so 0 stands in its place.
    pub(crate) fn numbers(&self) -> Result<Vec<f64>> {
        let family = self.family;
        let mut numbers = Vec::with_capacity(self.args.len());
        for (k, arg) in self.args.iter().enumerate() {
            let value = if is_of_value(arg) { 0.0 } else { self.evaluate(k, &[0.0])?[0] };
            if family.arg(k).domain.first_outside(&[value]).is_some() {
                return Err(family.bad_arg(k, value, "invalid argument"));
            }
            numbers.push(value);
        }
        let (name, Interval { lo, hi }) = (family.name(), self.support(&numbers));
        if !family.is_discrete() && lo >= hi {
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
        Ok(numbers)
    }

    pub(crate) fn log_density(&self, x: &[f64]) -> Result<Vec<f64>> {
        let (family, numbers) = (self.family, self.numbers()?);
        let name = family.name();
        if let Some(at) = x.iter().position(|x| x.is_nan()) {
            let place = at + 1;
            let error = err!(InvalidValue, "value {place} is NaN, where `{name}` has no density");
            return Err(error.at_index(at));
        }
        let mut values = match self.args.first() {
            Some(first) if is_of_value(first) => self.evaluate(0, x)?,
            _ => {
                let graph = Graph::new();
                let column = graph.column(0, family.domain.range());
                (family.log_density)(column, &constants(&graph, &numbers)).evaluate(&[x], x.len())
            }
        };
        let Interval { lo, hi } = self.support(&numbers);
        let kind = if family.is_discrete() { Domain::Count } else { Domain::Real };
        for (at, (value, &x)) in values.iter_mut().zip(x).enumerate() {
            let inside = lo <= x && x <= hi && kind.first_outside(&[x]).is_none();
            // The log-Normal's formula has no value at 0, where its limit is minus infinity.
            if !inside || (value.is_nan() && (x == lo || x == hi)) {
                *value = f64::NEG_INFINITY;
            } else if value.is_nan() {
                let (place, x) = (at + 1, number(x));
                let error =
                    err!(InvalidValue, "value {place}: the log density of `{name}` at {x} is NaN");
                return Err(error.at_index(at));
            }
        }
        Ok(values)
    }

    pub(crate) fn sample(&self, draws: usize, seed: u64) -> Result<Vec<f64>> {
        limits::check_draws(draws, 1)?;
        let (name, numbers) = (self.family.name(), self.numbers()?);
        let draw = self.family.draw.ok_or_else(|| {
            err!(Model, "`{name}` cannot be drawn from; use a proper, built-in distribution")
        })?;
        let args: Vec<_> = numbers.iter().map(|&x| vec![x; BLOCK.min(draws)]).collect();
        let args: Vec<_> = args.iter().map(Vec::as_slice).collect();
        // Two families given one seed must not share their noise.
        let mut rng = random::stream(seed, name, 0);
        let mut values = vec![0.0; draws];
        for block in values.chunks_mut(BLOCK) {
            draw(&mut rng, &args, block);
            if block.iter().any(|x| x.is_nan()) {
                let args = numbers.iter().map(|&x| number(x)).collect::<Vec<_>>().join(", ");
                return Err(err!(
                    InvalidValue,
                    "a draw from `{name}({args})` is beyond the range of numbers; \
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
