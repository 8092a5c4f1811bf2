//! Distributions that are made of others, and distributions as functions.

use super::arguments::{Argument, Call};
use super::cursor::{Cursor, Reference, Subscript};
use super::distribution::{Density, basic, is_known};
use super::fault::{Parsed, fault};
use super::lex::Kind;
use super::step::{Step, Steps};
use super::subscripts::joint;
use crate::dist::{Dist, Joint, Zero, gamma_poisson};
use crate::expr::Measure;

const SUFFIXES: [(&str, Measure); 4] = [
    ("_lpdf", Measure::Density),
    ("_lpmf", Measure::Density),
    ("_lcdf", Measure::Cdf),
    ("_lccdf", Measure::Survival),
];

impl<'a> Cursor<'_, 'a> {
    /// Reads a distribution, with any `T[lower, upper]` after it.
    pub(super) fn distribution(&mut self) -> Parsed<'a, Density<'a>> {
        let mut density = match self.call_at(0) {
            None => {
                return Err(self.expected(
                    "a distribution such as `dnorm(0, 1)` after `~` (a definition takes `<-`)",
                ));
            }
            Some("mixture") => self.nested(Self::mixture)?,
            Some("zero_inflated") => self.nested(|cursor| cursor.zeros(Zero::Inflated))?,
            Some("hurdle") => self.nested(|cursor| cursor.zeros(Zero::Hurdle))?,
            Some("markov") => super::series::markov(self.call()?)?,
            Some("dzigampois") => inflated_gamma_poisson(self.call()?)?,
            Some("half_normal" | "half_cauchy") => half(self.call()?)?,
            Some(name) if let Some(known) = Joint::named(name) => joint(self.call()?, known)?,
            Some(_) => basic(self.call()?, self.fitter)?.1,
        };
        let mut bounds = 0..crate::limits::NESTING;
        while self.peek().is("T")
            && !self.peek().starts_line
            && self.ahead(1).kind == Kind::Sign('[')
            && bounds.next().is_some()
        {
            self.advance(2);
            let lower = self.bound(f64::NEG_INFINITY, ',')?;
            let upper = self.bound(f64::INFINITY, ']')?;
            density = density.truncated(lower, upper);
        }
        Ok(density)
    }

    /// A bound of a truncation, which is `open` if it is left out, and the sign after it.
    fn bound(&mut self, open: f64, end: char) -> Parsed<'a, Steps<'a>> {
        if self.eat(end) {
            return Ok(vec![Step::Number(open)]);
        }
        let bound = self.expression()?;
        if !self.eat(end) {
            return Err(self.expected(&format!("`{end}`, as in `T[0, ]`")));
        }
        Ok(bound)
    }

    /// Reads a function's name, one argument, and then distributions.
    fn wrapper(&mut self) -> Parsed<'a, (Argument<'a>, Vec<Density<'a>>)> {
        let name = self.peek().text;
        let mut first = None;
        let mut parts = Vec::new();
        self.list(|cursor| {
            if first.is_some() {
                if cursor.call_at(0).is_none() {
                    return Err(cursor.expected("a distribution such as `dnorm(0, 1)`"));
                }
                parts.push(cursor.distribution()?);
            } else if cursor.call_at(0).is_some_and(is_known)
                && cursor.call_at(0) != Some("logistic")
            {
                return Err(cursor.expected("a probability before the distributions"));
            } else {
                first = Some(cursor.argument()?);
            }
            Ok(())
        })?;
        Ok((Argument::required(first, name, "p")?, parts))
    }

    fn zeros(&mut self, kind: Zero) -> Parsed<'a, Density<'a>> {
        let name = self.peek().text;
        let (p, mut parts) = self.wrapper()?;
        match parts.pop() {
            Some(inner) if parts.is_empty() => Ok(inner.with_zeros(kind, p.single()?)),
            _ => Err(fault!(name, Syntax, "`{name}` takes a probability and one distribution")),
        }
    }

    fn mixture(&mut self) -> Parsed<'a, Density<'a>> {
        let (shares, parts) = self.wrapper()?;
        let at = shares.at;
        let count = parts.len();
        let shares = match (shares.is_list, shares.entries()?) {
            (true, shares) if shares.len() == count => shares,
            (false, share) if count <= 2 => share,
            (false, ref whole)
                if let [Step::Reference(Reference { name, subscript: Subscript::None, .. })] =
                    &whole[0][..] =>
            {
                let entry = |k: usize| Subscript::Label(k.to_string().into());
                let share = |k| Reference { subscript: entry(k), ..Reference::plain(name.clone()) };
                (1..=count).map(|k| vec![Step::Reference(share(k))]).collect()
            }
            // An array is spread out once its length is known.
            (false, whole)
                if matches!(whole[0].last(), Some(Step::Reference(_) | Step::Array(..))) =>
            {
                whole
            }
            _ => {
                return Err(fault!(
                    at,
                    Shape,
                    "a mixture of {count} components needs {count} shares: a simplex, `c(...)` or \
                     `softmax(...)`"
                ));
            }
        };
        Ok(Dist::mixture(shares, parts))
    }

    /// Whether a call such as `poisson_lpmf(y | lambda)` starts here.
    pub(super) fn at_density_function(&self) -> bool {
        self.call_at(0).and_then(split_suffix).is_some()
    }

    pub(super) fn density_function(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        let whole = self.peek().text;
        let open = self.ahead(1).text;
        let (name, measure) = split_suffix(whole).expect("the call has a suffix");
        self.advance(2);
        self.comparison(steps)?;
        let mut arguments = Vec::new();
        let mut more = self.eat('|') || self.eat(',');
        while more && self.peek().kind != Kind::Sign(')') {
            arguments.push(self.argument()?);
            more = self.eat(',');
        }
        self.close(open, "`|`, `,` or `)`")?;
        if ["custom", "custom_discrete", "dflat", "flat", "dzigampois"].contains(&name) {
            return Err(fault!(whole, Syntax, "`{name}` has no such function; write it out"));
        }
        // These names are Stan's whatever the fitter, so no dialect applies.
        let (family, density) = basic(Call { name, arguments }, None)?;
        let is_list = |step: &Step<'_>| matches!(step, Step::Reference(used) if used.is_list);
        if density.args.iter().flatten().any(is_list) || density.args.len() < family.args.len() {
            return Err(fault!(whole, Syntax, "`{whole}` needs its list written out, as `c(...)`"));
        }
        let count = density.args.len();
        steps.extend(density.args.into_iter().flatten());
        steps.push(Step::Call(family.function(measure, count)));
        Ok(())
    }
}

fn split_suffix(name: &str) -> Option<(&str, Measure)> {
    SUFFIXES.iter().find_map(|&(suffix, measure)| Some((name.strip_suffix(suffix)?, measure)))
}

fn inflated_gamma_poisson(call: Call<'_>) -> Parsed<'_, Density<'_>> {
    let name = call.name;
    let own = &gamma_poisson::FAMILY;
    let slots = [&["p", "prob"][..], own.args[0].names, own.args[1].names];
    let given = call.matched(&slots)?.into_iter().zip(slots);
    let args = given.map(|(given, slot)| Argument::required(given, name, slot[0])?.single());
    let mut args = args.collect::<Parsed<Vec<_>>>()?;
    let p = args.remove(0);
    Ok(Dist::new(own, args).with_zeros(Zero::Inflated, p))
}

/// With a location too, as `ulam` has them, these are the whole distribution cut at 0.
fn half(mut call: Call<'_>) -> Parsed<'_, Density<'_>> {
    let [location, _] = &call.arguments[..] else { return Ok(basic(call, None)?.1) };
    if location.name.is_none() && location.numbers().is_ok_and(|numbers| numbers == [0.0]) {
        call.arguments.remove(0);
        return Ok(basic(call, None)?.1);
    }
    call.name = &call.name["half_".len()..];
    let [lower, upper] = [0.0, f64::INFINITY].map(|bound| vec![Step::Number(bound)]);
    Ok(basic(call, None)?.1.truncated(lower, upper))
}
