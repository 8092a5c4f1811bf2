//! What a model does over time, and what can be wrong with that.

use super::{Line, Origin, Role, Shape, Spec};
use crate::data::Data;
use crate::error::{Result, err};
use crate::expr::{SeriesCall, Token};

impl Line {
    /// How many states it has, if it is a Markov chain.
    pub(crate) fn chain_states(&self) -> Option<usize> {
        self.dist()?.family.chain_states()
    }

    /// Its calls of `lag` and `ode`.
    pub(crate) fn series_calls(&self) -> impl Iterator<Item = SeriesCall<'_>> {
        self.exprs().iter().flat_map(|expr| SeriesCall::all(&expr.tokens))
    }
}

/// The part that each line takes in the model's cycles.
#[derive(Default)]
pub(crate) struct Cycles {
    /// Definitions with the same number are one recursion.
    pub(crate) recursion: Vec<usize>,
    /// The parameter along whose entries the line's lags run, if they do not run along the rows.
    pub(crate) along: Vec<Option<usize>>,
    /// Whether it is a parameter whose prior reads its own earlier entries.
    pub(crate) is_latent: Vec<bool>,
}

impl Cycles {
    pub(crate) fn of(spec: &Spec) -> Self {
        let count = spec.lines.len();
        let whole = spec.cycles(|_| true);
        let is_param = |at: usize| {
            spec.lines[at].shape().is_some()
                && !matches!(spec.lines[at].declared.origin, Origin::Imputed(_))
        };
        let mut param_in = vec![None; count];
        (0..count).filter(|&at| is_param(at)).for_each(|at| param_in[whole[at]] = Some(at));
        let mut is_cut = vec![false; count];
        for line in &spec.lines {
            let mut subjects = line.series_calls().flat_map(|call| call.subject);
            is_cut[whole[line.handle.line]] |=
                subjects.any(|token| matches!(token, Token::Named(_) | Token::This));
        }
        Self {
            recursion: spec.cycles(|line| line.dist().is_none()),
            along: (0..count)
                .map(|at| if is_param(at) { Some(at) } else { param_in[whole[at]] })
                .collect(),
            is_latent: (0..count).map(|at| is_param(at) && is_cut[whole[at]]).collect(),
        }
    }

    /// Whether `call`, on `line`, lags something that depends on it.
    pub(crate) fn is_recursive(&self, spec: &Spec, line: &Line, call: &SeriesCall<'_>) -> bool {
        let is_own =
            |other: &Line| self.recursion[other.handle.line] == self.recursion[line.handle.line];
        call.is_lag
            && line.dist().is_none()
            && call.subject.iter().filter_map(|token| spec.referent(token)).any(is_own)
    }
}

impl Spec {
    /// The lines of the Markov chains.
    pub(crate) fn chains(&self) -> impl Iterator<Item = &Line> {
        self.outcomes().filter(|line| line.chain_states().is_some())
    }

    /// Whether the distribution of the outcome `line` reads that on `other`, or its column.
    pub(crate) fn reads(&self, line: &Line, other: &Line) -> bool {
        let mut tokens = line
            .exprs()
            .iter()
            .chain(&line.declared.variate)
            .flat_map(|expr| self.definitions_under(&expr.tokens))
            .flatten();
        line.is_outcome()
            && line.handle != other.handle
            && tokens.any(|token| token.column() == Some(&other.name))
    }

    /// Whether `data` has every outcome that is not summed out, as it need not for a prior.
    pub(crate) fn is_observed_in(&self, data: &Data) -> bool {
        self.outcomes().all(|line| {
            data.has(&line.name) || line.states().is_some() || line.declared.variate.is_some()
        })
    }

    /// Whether any line has a `lag` or an `ode`.
    pub(crate) fn is_over_time(&self) -> bool {
        self.lines.iter().any(|line| line.series_calls().next().is_some())
    }

    /// Whether rows depend on the rows before them, so that a prediction needs the fitted ones.
    pub(crate) fn has_history(&self) -> bool {
        self.lines.iter().flat_map(Line::series_calls).any(|call| call.is_lag)
    }

    /// How many rows back a `lag` looks, if that is a positive whole number.
    pub(crate) fn rows_back(&self, call: &SeriesCall<'_>) -> Option<usize> {
        let value = match call.second {
            [Token::Number(value)] => *value,
            [token] => match &self.referent(token)?.role {
                Role::Define(expr) if let Some(Token::Number(value)) = expr.as_leaf() => *value,
                _ => return None,
            },
            _ => return None,
        };
        (value >= 1.0 && value.fract() == 0.0).then_some(value as usize)
    }

    pub(super) fn check_series(&self) -> Result<()> {
        if !self.is_over_time() {
            return Ok(());
        }
        let cycles = Cycles::of(self);
        for line in &self.lines {
            self.check_chain(line)?;
            for call in line.series_calls() {
                let fault = if call.is_lag {
                    self.lag_fault(line, &call, &cycles)
                } else {
                    self.ode_fault(&call)
                };
                let groups = || "has a `by` that is not a column".to_owned();
                if let Some(fault) =
                    fault.or(call.by.filter(|_| call.groups().is_none()).map(|_| groups()))
                {
                    let text = call.text(&self.scope(line));
                    return Err(err!(Model, "`{text}` {fault}").naming([&line.name]));
                }
            }
        }
        Ok(())
    }

    fn check_chain(&self, line: &Line) -> Result<()> {
        let name = &line.name;
        let is_chain = |family: &dyn crate::dist::Family| family.chain_states().is_some();
        let fault = match line.chain_states() {
            Some(0 | 1) => {
                "needs at least 2 states: the chances of each in a first row, and then after each state"
            }
            None if line.dist().is_some_and(|dist| dist.family.any(&is_chain)) => {
                "takes no condition, bound or mixture"
            }
            Some(_) if !line.declared.is_plain() => "takes no type; it has one state for each row",
            _ => return Ok(()),
        };
        Err(err!(Model, "the `markov` of `{name}` {fault}").naming([name]))
    }

    fn lag_fault(&self, line: &Line, call: &SeriesCall<'_>, cycles: &Cycles) -> Option<String> {
        if self.rows_back(call).is_none() {
            return Some("must look back a positive whole number of rows".to_owned());
        }
        if call.initial.is_none() && cycles.is_recursive(self, line, call) {
            let fault = "is a recursion with nothing to start from; give the value ahead of the \
                         first row, as in `lag(x, 1, 0)`";
            return Some(fault.to_owned());
        }
        let along = &self.lines[cycles.along[line.handle.line]?];
        let name = &along.name;
        (along.shape() == Some(&Shape::Scalar) && along.declared.ty.is_none()).then(|| {
            format!(
                "is in the prior of `{name}`, which is one number; for a latent series, write \
                 `{name}[time] ~ ...` with a column of times, or `vector[N]: {name} ~ ...`"
            )
        })
    }

    fn ode_fault(&self, call: &SeriesCall<'_>) -> Option<String> {
        if call.time().is_none() {
            return Some("needs a column of times as its second argument".to_owned());
        }
        let is_joint =
            |other: &SeriesCall<'_>| other.time() == call.time() && other.groups() == call.groups();
        for (part, tokens) in [("rate", call.subject), ("start", call.initial?)] {
            for tokens in self.definitions_under(tokens) {
                for other in SeriesCall::all(tokens) {
                    if other.is_lag || part == "start" {
                        return Some(format!(
                            "cannot have a `lag` or a changing state in its {part}"
                        ));
                    }
                    if !is_joint(&other) {
                        return Some(
                            "uses an `ode` with another time or `by`; give them the same"
                                .to_owned(),
                        );
                    }
                }
            }
        }
        None
    }

    /// `tokens`, and those of each definition that they depend on.
    fn definitions_under<'a>(&'a self, tokens: &'a [Token]) -> Vec<&'a [Token]> {
        let mut found = vec![tokens];
        let mut seen = vec![false; self.lines.len()];
        let mut next = 0;
        while let Some(&tokens) = found.get(next) {
            next += 1;
            for line in tokens.iter().filter_map(|token| self.referent(token)) {
                if let Role::Define(expr) = &line.role
                    && !std::mem::replace(&mut seen[line.handle.line], true)
                {
                    found.push(&expr.tokens);
                }
            }
        }
        found
    }

    /// Whether later rows depend on the value of `outcome`.
    pub(crate) fn is_fed_back(&self, outcome: &Line) -> bool {
        outcome.chain_states().is_some() || self.reads_a_chain(outcome) || self.is_lagged(outcome)
    }

    pub(crate) fn reads_a_chain(&self, outcome: &Line) -> bool {
        self.chains().any(|chain| self.reads(outcome, chain))
    }

    /// Whether any `lag` reads `outcome`.
    pub(crate) fn is_lagged(&self, outcome: &Line) -> bool {
        let is_read_by = |line: &Line, call: SeriesCall<'_>| {
            self.definitions_under(call.subject).into_iter().flatten().any(|token| match token {
                Token::This => line.handle == outcome.handle,
                _ => token.column() == Some(&outcome.name),
            })
        };
        self.lines
            .iter()
            .any(|line| line.series_calls().any(|call| call.is_lag && is_read_by(line, call)))
    }

    /// Whether no row depends on any row outside its own group of `column`.
    pub(crate) fn is_apart_by(&self, column: Option<&str>) -> bool {
        let mut calls = self.lines.iter().flat_map(Line::series_calls);
        calls.all(|call| !call.is_lag || (column.is_some() && call.groups() == column))
    }
}
