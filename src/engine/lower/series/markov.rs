//! Hidden Markov chains: summed out on the whole table, and filtered along the rows of a prediction.

use super::lag::replaced;
use crate::engine::lower::lowering::Lowering;
use crate::engine::lower::statement::Statement;
use crate::engine::lower::store::Store;
use crate::error::{Result, err};
use crate::graph::{Array, Chain, Steps, Sym};
use crate::model::Line;

impl<'g, 'a> Lowering<'g, 'a> {
    /// Moves the densities of the `statements` that read each chain into the chain's own.
    pub(in crate::engine) fn sum_chains(
        &mut self,
        statements: &mut [Statement<'g, 'a>],
    ) -> Result<()> {
        if self.table.rows() == 0 {
            return Ok(());
        }
        for line in self.schema.spec().chains() {
            let (total, _) = self.sum_chain(line, statements)?;
            let own = statements.iter_mut().find(|own| own.line.handle == line.handle);
            let own = own.expect("every outcome has a statement");
            own.share = Some(own.log_density() + total.entry(0) / own.rows as f64);
        }
        Ok(())
    }

    /// The log density of all that reads the chain on `line`, and each state's emissions.
    pub(crate) fn chain(&mut self, line: &'a Line) -> Result<(Array<'g>, Vec<Array<'g>>)> {
        let outcomes = self.schema.spec().outcomes();
        let mut statements =
            outcomes.map(|line| self.statement(line)).collect::<Result<Vec<_>>>()?;
        self.sum_chain(line, &mut statements)
    }

    fn sum_chain(
        &mut self,
        line: &'a Line,
        statements: &mut [Statement<'g, 'a>],
    ) -> Result<(Array<'g>, Vec<Array<'g>>)> {
        let spec = self.schema.spec();
        let state = self.gaps(&line.name)?;
        let mut density = self.graph.constant(0.0);
        for tied in statements.iter_mut().filter(|own| spec.reads(own.line, line)) {
            if let Some(other) = spec.outcomes().find(|other| {
                other.states().is_some()
                    && other.handle != line.handle
                    && spec.reads(tied.line, other)
            }) {
                let names = [&tied.line.name, &line.name, &other.name];
                let [name, chain, other] = names;
                let error = err!(
                    Model,
                    "`{name}` depends on both `{chain}` and `{other}`, which cannot be summed out together; make them one chain with more states"
                );
                return Err(error.naming(names));
            }
            density = density + tied.log_density();
            tied.share = Some(self.graph.constant(0.0));
        }
        let emission = |value: f64| {
            let value = density.constant(value);
            let is_possible = state.missing.max(state.present.equals(value));
            let emission = replaced(density, &[(state.present, value)]);
            if is_possible.range().lo > 0.0 {
                emission
            } else {
                is_possible.select(emission, value.constant(f64::NEG_INFINITY))
            }
        };
        let emissions = line.states().into_iter().flatten().copied().map(emission).collect();
        let chances = chances(line, &self.args(line)?);
        self.check_known(line, &chances)?;
        let steps = Steps::back(
            1,
            &self.series_codes(line.series_calls().last().and_then(|call| call.groups()))?,
        );
        Ok(Chain { chances, emissions, steps }.summed(self.graph, &self.store.columns))
    }

    /// Refuses `nodes` that read a value which is summed out, as other rows cannot know it.
    pub(super) fn check_known(&mut self, user: &Line, nodes: &[Sym<'g>]) -> Result<()> {
        if !self.over_time.is_whole {
            return Ok(());
        }
        for line in self.schema.spec().outcomes().filter(|line| line.states().is_some()) {
            let state = self.gaps(&line.name)?;
            let is_read = nodes
                .iter()
                .flat_map(|&node| Store::read_by(node))
                .any(|(column, _)| column == state.present);
            if is_read && state.missing.range().hi > 0.0 {
                let (name, user) = (&line.name, &user.name);
                let error = err!(
                    Model,
                    "`{name}` is summed out, so only the outcomes of its own row can depend on it, \
                     and not the series in `{user}`"
                );
                return Err(error.naming([user, name]));
            }
        }
        Ok(())
    }

    /// The arguments from which a prediction draws the chain on `line`: those of a first row are
    /// replaced by the chances given the rows before.
    pub(in crate::engine::lower) fn predicted(
        &mut self,
        line: &'a Line,
        mut args: Vec<Sym<'g>>,
    ) -> Vec<Sym<'g>> {
        let Some(count) = line.chain_states() else { return args };
        let chances = chances(line, &args);
        let by = line.series_calls().last().and_then(|call| call.groups());
        let first = self.over_time.stepping.lags.len();
        let filtered: Vec<_> = (0..count).map(|_| self.carry(line.name.clone(), 1, by)).collect();
        for (state, arg) in args.iter_mut().enumerate().take(count) {
            let after = filtered.iter().zip(chances[count..].chunks(count));
            let routes: Vec<_> =
                after.map(|(&(_, earlier, _), from)| earlier + from[state].ln()).collect();
            *arg = filtered[0].2.select(Sym::ln_sum_exp(&routes), chances[state].ln()).exp();
        }
        self.over_time.unfiltered.push((line, first));
        args
    }

    /// Sets what each row hands on to the chain's lags, which start at `first`: the chances of the
    /// states given its outcomes if they were seen, or else the state that was drawn. They are logs,
    /// so that a state which falls far behind can come back.
    pub(super) fn filter(&mut self, line: &'a Line, first: usize) -> Result<()> {
        let spec = self.schema.spec();
        let drawn = self.value(line)?;
        let mut density = self.graph.constant(0.0);
        let mut is_filtered = self.is_seen(line).not();
        for tied in spec.outcomes().filter(|tied| spec.reads(tied, line)) {
            density = density + self.statement(tied)?.log_density();
            is_filtered = is_filtered * self.is_seen(tied);
        }
        let joint = self.joint(line, drawn, density);
        let total = Sym::ln_sum_exp(&joint);
        for (lag, (joint, state)) in
            self.over_time.stepping.lags[first..].iter_mut().zip(joint.into_iter().zip(1..))
        {
            let ln_drawn = drawn.equals(drawn.constant(state.into())).ln();
            lag.next = is_filtered.select(joint - total, ln_drawn);
            lag.is_unbroken = true;
        }
        Ok(())
    }

    /// The log density of an outcome given the rows before, with its state summed out
    /// where that is unknown.
    pub(crate) fn one_step_ahead(&mut self, own: &'a Line) -> Result<Sym<'g>> {
        let spec = self.schema.spec();
        self.over_time.stepping.is_density = true;
        let statement = self.statement(own)?;
        let Some(line) =
            spec.chains().find(|line| line.handle == own.handle || spec.reads(own, line))
        else {
            return self.pointwise(&statement);
        };
        let drawn = self.value(line)?;
        let joint = self.joint(line, drawn, statement.log_density());
        let known = self.gaps(&line.name)?;
        let zero = drawn.constant(0.0);
        if line.handle == own.handle {
            return Ok(known.missing.select(zero, (known.present - 1.0).pick(&joint)));
        }
        let given = replaced(statement.log_density(), &[(drawn, known.present)]);
        Ok(statement.counted.select(known.missing.select(Sym::ln_sum_exp(&joint), given), zero))
    }

    /// For each state that the chain may be `drawn` in, the log of its chance plus `density`.
    fn joint(&self, line: &Line, drawn: Sym<'g>, density: Sym<'g>) -> Vec<Sym<'g>> {
        let stage = self.stages.iter().rfind(|stage| stage.line.handle == line.handle);
        let chances = &stage.expect("a chain is drawn").args[..line.chain_states().unwrap_or(0)];
        let in_state = |(chance, state): (&Sym<'g>, u32)| {
            chance.ln() + replaced(density, &[(drawn, drawn.constant(state.into()))])
        };
        chances.iter().zip(1..).map(in_state).collect()
    }
}

/// Each list among the `args` of a chain, divided by its total.
fn chances<'g>(line: &Line, args: &[Sym<'g>]) -> Vec<Sym<'g>> {
    let shares = |list: &[Sym<'g>]| {
        let total = list[0].graph().sum(list.iter().copied());
        list.iter().map(|&chance| chance / total).collect::<Vec<_>>()
    };
    args[..args.len() - 1].chunks(line.chain_states().unwrap_or(1)).flat_map(shares).collect()
}
