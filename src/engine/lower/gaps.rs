//! Columns with gaps: filled by parameters, or summed over their states.

use super::lowering::Lowering;
use super::statement::Statement;
use super::store::Store;
use crate::engine::schema::{Derived, Source};
use crate::error::{Error, Result, err};
use crate::expr::Token;
use crate::graph::Sym;
use crate::limits;
use crate::model::Line;

#[derive(Clone, Copy)]
pub(super) struct Gaps<'g> {
    /// The column, with some allowed value in each gap.
    pub(super) present: Sym<'g>,
    /// 1 in a gap, else 0.
    pub(super) missing: Sym<'g>,
    /// A gap's position among the gaps.
    pub(super) place: Sym<'g>,
}

impl<'g, 'a> Lowering<'g, 'a> {
    pub(super) fn gaps(&mut self, column: &str) -> Result<Gaps<'g>> {
        let columns = self.columns(Source::Derived(Derived::Gaps(column.into())))?;
        Ok(Gaps { present: columns[0], missing: columns[1], place: columns[2] })
    }

    /// The parameters that fill the gaps of `column`.
    pub(super) fn imputed(&self, column: &str) -> Option<&'a Line> {
        self.schema.inputs().gaps.get(column)?;
        self.schema.spec().imputed(column)
    }

    /// Whether `column` has gaps that its own line passes over, as they are not summed out.
    pub(super) fn skips_gaps(&self, column: &str) -> bool {
        self.schema.inputs().gaps.contains_key(column)
            && self.schema.spec().outcome(column).is_some_and(|line| line.states().is_none())
    }

    /// The line of `column`, if it is summed out here. A prediction reads or simulates it instead.
    pub(super) fn summed(&self, column: &str) -> Option<&'a Line> {
        let is_scored = self.over_time.stepping.is_density && self.generate.outcomes.is_empty();
        self.schema.inputs().gaps.get(column).filter(|_| self.has_data() || is_scored)?;
        let line = self.schema.spec().outcome(column).filter(|line| line.states().is_some())?;
        (self.over_time.is_whole || line.chain_states().is_none()).then_some(line)
    }

    /// The values of `column` that its own distribution is of.
    pub(super) fn observed(&mut self, column: &str) -> Result<Sym<'g>> {
        let is_chain = self.schema.spec().chains().any(|line| line.name == column);
        if is_chain || self.skips_gaps(column) || self.summed(column).is_some() {
            return Ok(self.gaps(column)?.present);
        }
        self.column(Source::Numbers(column.into()))
    }

    /// `column` as other lines read it.
    pub(super) fn filled(&mut self, column: &str) -> Result<Sym<'g>> {
        let Some(vector) = self.imputed(column) else { return self.observed(column) };
        let Gaps { present, missing, place } = self.gaps(column)?;
        let imputed = self.lookup(self.schema.span(vector), place);
        Ok(missing.select(imputed, present))
    }

    /// `node` as it is in the rows where no column that it reads has a gap, and 1 in just those rows.
    pub(super) fn outside_gaps(&mut self, mut node: Sym<'g>) -> Result<(Sym<'g>, Sym<'g>)> {
        let mut is_known = node.constant(1.0);
        for column in self.schema.inputs().gaps.keys() {
            if self.imputed(column).or(self.summed(column)).is_none() {
                continue;
            }
            let Gaps { present, missing, .. } = self.gaps(column)?;
            if Store::read_by(node).iter().any(|&(read, _)| read == present) {
                node = fix(node, missing, 0.0);
                is_known = is_known * missing.not();
            }
        }
        Ok((node, is_known))
    }

    /// Each outcome that is summed out, with its columns.
    fn all_summed(&mut self) -> Result<Vec<(&'a Line, Gaps<'g>)>> {
        let lines: Vec<&'a Line> = self
            .schema
            .spec()
            .outcomes()
            .filter(|line| self.summed(&line.name).is_some() && line.chain_states().is_none())
            .collect();
        let counts: Vec<usize> =
            lines.iter().filter_map(|line| Some(line.states()?.len())).collect();
        let what = "combinations of the discrete values that are summed out";
        limits::check(what, &counts, limits::SUMMED_STATES, "use fewer")?;
        lines.into_iter().map(|line| Ok((line, self.gaps(&line.name)?))).collect()
    }

    /// Moves the densities of all the `statements` that read a summed outcome into one, in which
    /// it is summed out.
    pub(in crate::engine) fn sum_out(
        &mut self,
        statements: &mut [Statement<'g, 'a>],
    ) -> Result<()> {
        let summed = self.all_summed()?;
        let spec = self.schema.spec();
        let unknown: Vec<&Line> =
            summed.iter().map(|&(line, _)| line).chain(spec.chains()).collect();
        if unknown.is_empty() {
            return Ok(());
        }
        for prior in spec.params() {
            let columns: Vec<&str> =
                spec.tokens_behind(prior).into_iter().filter_map(Token::column).collect();
            if let Some(line) = unknown.iter().find(|line| columns.contains(&&line.name[..])) {
                return Err(not_by_row(line, &format!("the prior of `{}`", prior.name)));
            }
        }
        let mut tied: Vec<_> = statements.iter_mut().filter(|own| is_tied(own, &summed)).collect();
        let joint = self.graph.sum(tied.iter().map(|own| own.unweighted()));
        let total = self.shared_weight(&tied)?.mul_no_nan(marginal(joint, &summed));
        for (k, statement) in tied.iter_mut().enumerate() {
            statement.share = Some(if k == 0 { total } else { total.constant(0.0) });
        }
        self.sum_chains(statements)
    }

    /// What each outcome adds to the log likelihood in each of its rows, and their number.
    pub(crate) fn likelihoods(&mut self) -> Result<Vec<(Sym<'g>, usize)>> {
        let schema = self.schema;
        let outcomes = schema.spec().outcomes().filter(|line| !schema.is_further_prior(line));
        let mut statements =
            outcomes.map(|line| self.statement(line)).collect::<Result<Vec<_>>>()?;
        self.sum_out(&mut statements)?;
        Ok(statements.iter().map(|own| (own.in_posterior(), own.rows)).collect())
    }

    /// The weight of the `tied` statements. It multiplies the log of the sum over states, so that a
    /// weight of 3 is three rows, each with a state of its own.
    fn shared_weight(&self, tied: &[&mut Statement<'g, 'a>]) -> Result<Sym<'g>> {
        let Some(weighted) = tied.iter().find(|own| !own.weight.is(1.0)) else {
            return Ok(self.graph.constant(1.0));
        };
        let is_never_seen = |own: &Statement<'g, 'a>| {
            self.schema.inputs().gaps.get(&own.line.name).is_some_and(|gaps| gaps.len() == own.rows)
        };
        let Some(other) =
            tied.iter().find(|own| own.weight != weighted.weight && !is_never_seen(own))
        else {
            return Ok(weighted.weight);
        };
        let [first, second] = [weighted, other].map(|own| &own.line.name);
        let error = err!(
            Model,
            "`{first}` and `{second}` share a discrete value that is summed out, so they need the \
             same weights; give each a line such as `weights({second}) <- w`"
        );
        Err(error.naming([first, second]))
    }

    /// The unweighted log density in each row of the outcomes that read one of the `summed`, but
    /// `except`.
    fn tied_density(
        &mut self,
        summed: &[(&'a Line, Gaps<'g>)],
        except: Option<&Line>,
    ) -> Result<Sym<'g>> {
        let mut total = self.graph.constant(0.0);
        for line in self.schema.spec().outcomes() {
            let statement = self.statement(line)?;
            if is_tied(&statement, summed)
                && except.is_none_or(|except| except.handle != line.handle)
            {
                total = total + statement.unweighted();
            }
        }
        Ok(total)
    }

    /// The log density of `statement` in each row, given the row's other outcomes that are known.
    pub(crate) fn pointwise(&mut self, statement: &Statement<'g, 'a>) -> Result<Sym<'g>> {
        let summed = self.all_summed()?;
        if !is_tied(statement, &summed) {
            return Ok(statement.log_density());
        }
        let others = self.tied_density(&summed, Some(statement.line))?;
        let mut given =
            marginal(others + statement.unweighted(), &summed) - marginal(others, &summed);
        if let Some((_, own)) = summed.iter().find(|(line, _)| line.handle == statement.line.handle)
        {
            given = own.missing.select(given.constant(0.0), given);
        }
        Ok(statement.weight.mul_no_nan(given))
    }

    /// The chance that the summed `outcome` is in this `state`, given each row's other outcomes.
    pub(super) fn chance(&mut self, outcome: &'a Line, state: usize) -> Result<Sym<'g>> {
        let summed = self.all_summed()?;
        let joint = self.tied_density(&summed, None)?;
        let present = self.gaps(&outcome.name)?.present;
        let fixed = fix(joint, present, outcome.states().map_or(f64::NAN, |states| states[state]));
        let others: Vec<_> =
            summed.iter().filter(|(line, _)| line.handle != outcome.handle).copied().collect();
        Ok((marginal(fixed, &others) - marginal(joint, &summed)).exp())
    }

    /// Refuses a `node` that is used whole, and reads a summed outcome.
    pub(super) fn check_not_summed(&mut self, node: Sym<'g>) -> Result<()> {
        let read: Vec<Sym<'g>> =
            Store::read_by(node).into_iter().map(|(column, _)| column).collect();
        for line in self.schema.spec().outcomes() {
            if self.summed(&line.name).is_some() && read.contains(&self.gaps(&line.name)?.present) {
                return Err(not_by_row(line, "a vector that is reported or used whole"));
            }
        }
        Ok(())
    }
}

fn not_by_row(summed: &Line, user: &str) -> Error {
    let name = &summed.name;
    let error = err!(
        Model,
        "`{name}` is summed out row by row, so only the outcomes of its own row can depend on it, \
         and not {user}"
    );
    error.naming([name])
}

fn is_tied<'g>(statement: &Statement<'g, '_>, summed: &[(&Line, Gaps<'g>)]) -> bool {
    let is_summed = |column: Sym<'g>| summed.iter().any(|(_, gaps)| gaps.present == column);
    !summed.is_empty()
        && statement.line.is_outcome()
        && Store::read_by(statement.log_density()).into_iter().any(|(column, _)| is_summed(column))
}

fn fix<'g>(density: Sym<'g>, column: Sym<'g>, value: f64) -> Sym<'g> {
    density.substitute(|leaf| (leaf == column).then(|| leaf.constant(value)))
}

/// The log of `exp(density)` summed over the states of whichever of the `summed` a row lacks.
fn marginal<'g>(density: Sym<'g>, summed: &[(&Line, Gaps<'g>)]) -> Sym<'g> {
    summed.iter().fold(density, |density, (line, gaps)| {
        let each =
            line.states().into_iter().flatten().map(|&state| fix(density, gaps.present, state));
        gaps.missing.select(each.reduce(Sym::ln_add_exp).unwrap_or(density), density)
    })
}
