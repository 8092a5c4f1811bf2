//! Series for a prediction, which goes along the rows.

use super::lag::replaced;
use crate::engine::lower::carried::{Lag, LagRule, Observed, Stepping};
use crate::engine::lower::lowering::Lowering;
use crate::engine::lower::store::Store;
use crate::engine::schema::{Source, Unseen};
use crate::error::{Result, err};
use crate::expr::{Expr, SeriesCall, Token};
use crate::graph::{Interval, Sym, View, push};
use crate::model::Line;

impl<'g, 'a> Lowering<'g, 'a> {
    /// A lag as an input. Its subject may use the very line being lowered, so that waits.
    pub(super) fn carried_lag(&mut self, line: &'a Line, call: &SeriesCall<'_>) -> Result<Sym<'g>> {
        let spec = self.schema.spec();
        let along = self.over_time.cycles.along[line.handle.line];
        let levels = match along.and_then(|at| spec.lines[at].group()) {
            Some(column) => Some(index(self.level(column.into(), column, Unseen::Allowed)?)),
            None => None,
        };
        let rows = spec.rows_back(call).expect("the model's check has seen it");
        let (at, earlier, present) = self.carry(call.text(&spec.scope(line)), rows, call.groups());
        self.over_time.stepping.lags[at].rule.levels = levels;
        self.over_time.pending.push((at, line, call.subject.to_vec()));
        match call.initial {
            Some(before) => Ok(present.select(earlier, self.part(line, before)?)),
            None => {
                self.over_time.present.insert(earlier, present);
                Ok(earlier)
            }
        }
    }

    /// A new lag's position, its earlier value, and the column of whether it has one.
    pub(super) fn carry(
        &mut self,
        text: String,
        rows: usize,
        by: Option<&str>,
    ) -> (usize, Sym<'g>, Sym<'g>) {
        let earlier = self.placeholder();
        let present = self.store.add_unbound();
        let by = by.map(str::to_owned);
        let rule =
            LagRule { text, rows, by, levels: None, present: index(present), lacks: Vec::new() };
        let lag = Lag { earlier, next: earlier, is_unbroken: false, rule };
        (push(&mut self.over_time.stepping.lags, lag), earlier, present)
    }

    /// A latent series at the rows that `code` numbers: as fitted, or drawn where that is negative.
    pub(in crate::engine::lower) fn continued(
        &mut self,
        line: &'a Line,
        code: Sym<'g>,
    ) -> Result<Sym<'g>> {
        self.once(line, Some(code), |this| {
            let drawn = this.stage(line, Some(index(code)))?;
            let zero = code.constant(0.0);
            let is_new = code.less(zero);
            Ok(is_new.select(drawn, this.lookup(this.schema.span(line), is_new.select(zero, code))))
        })
    }

    /// A latent series that has an entry for each fitted row.
    pub(in crate::engine::lower) fn continued_by_row(&mut self, line: &'a Line) -> Result<Sym<'g>> {
        let column = *self
            .over_time
            .stepping
            .positions
            .get_or_insert_with(|| index(self.store.add_unbound()));
        self.continued(line, self.graph.column(column, Interval::ALL))
    }

    /// 1 in the rows where later ones go by what the table has of `outcome`, be that a gap, and 0
    /// where they go by a simulated value.
    pub(super) fn is_seen(&self, outcome: &Line) -> Sym<'g> {
        let stepping = &self.over_time.stepping;
        let own = stepping.outcomes.iter().find(|own| own.name == outcome.name);
        let own = own.expect("every outcome is listed");
        let column = |index| self.graph.column(index, Interval::ALL);
        match own.is_fitted {
            None => column(own.is_seen),
            Some(_) if stepping.is_density => self.graph.constant(1.0),
            Some(is_fitted) => column(own.is_seen).max(column(is_fitted)),
        }
    }

    /// Whether `line` is a latent series that a prediction may have to carry on.
    pub(in crate::engine::lower) fn is_continued(&self, line: &Line) -> bool {
        !self.over_time.is_whole
            && self.table.is_fitted != Some(true)
            && self.over_time.is_latent(line)
    }

    /// Refuses a `node` that is wanted for all the fitted rows at once, but that some lack.
    pub(in crate::engine::lower) fn check_reportable(&self, node: Sym<'g>) -> Result<()> {
        let is_input = |node: &Sym<'g>| matches!(node.view(), View::Input(_));
        let fault = if self.graph.walk(&[node], Sym::varies).iter().any(is_input) {
            "lags an outcome that the data lack; take its values from `link`"
        } else if !self.presences(&[node]).is_empty() {
            "has no value in the rows that lack a lag; give the lag a value ahead of the first row, \
             as in `lag(x, 1, 0)`, or take its values from `link`"
        } else {
            return Ok(());
        };
        Err(err!(Model, "a series that is reported or used as one vector {fault}"))
    }

    /// Lowers what the rows hand on to each other. This gives `root` as it then is and, if it
    /// depends on other rows, what a prediction of it must supply.
    pub(crate) fn step_along(&mut self, root: Sym<'g>) -> Result<(Sym<'g>, Option<Stepping<'g>>)> {
        if self.over_time.placeholders == 0 {
            return Ok((root, None));
        }
        self.over_time.stepping.first_fed = self.stages.len();
        if self.schema.spec().has_history() {
            self.list_outcomes()?;
            self.feed()?;
        }
        let mut stepping = std::mem::take(&mut self.over_time.stepping);
        let lacks = |nodes: &[Sym<'g>]| self.presences(nodes).into_iter().map(index).collect();
        stepping
            .lags
            .iter_mut()
            .filter(|lag| !lag.is_unbroken)
            .for_each(|lag| lag.rule.lacks = lacks(&[lag.next]));
        stepping.lacks =
            self.stages.iter().map(|stage| lacks(&stage.args)).chain([lacks(&[root])]).collect();

        // The inputs that are carried come after those of the stages.
        let states = stepping.equations.iter().flat_map(|equations| &equations.states);
        let carried = stepping.lags.iter().map(|lag| &lag.earlier).chain(states);
        let inputs = (self.stages.len()..).map(|at| self.graph.input(at, Interval::ALL));
        let numbered: Vec<_> = carried.copied().zip(inputs).collect();
        stepping.inputs = self.stages.len() + numbered.len();
        let of_stages = self.stages.iter_mut().flat_map(|stage| &mut stage.args);
        let of_lags = stepping.lags.iter_mut().flat_map(|lag| [&mut lag.earlier, &mut lag.next]);
        let of_equations =
            stepping.equations.iter_mut().flat_map(|equations| &mut equations.states);
        for node in of_stages.chain(of_lags).chain(of_equations) {
            *node = replaced(*node, &numbered);
        }
        Ok((replaced(root, &numbered), Some(stepping)))
    }

    fn list_outcomes(&mut self) -> Result<()> {
        for line in self.schema.spec().outcomes() {
            let source = Source::Numbers(line.name[..].into());
            let outcome = Observed {
                name: line.name.clone(),
                is_needed: self.sources.iter().any(|(known, _)| *known == source),
                is_simulated: self.generate.outcomes.contains(&line.handle.line),
                column: index(self.column(source)?),
                is_seen: index(self.store.add_unbound()),
                is_fitted: self.skips_gaps(&line.name).then(|| index(self.store.add_unbound())),
                imputed: self.imputed(&line.name).map(|vector| self.schema.span(vector).start),
            };
            self.over_time.stepping.outcomes.push(outcome);
        }
        Ok(())
    }

    /// Lowers the subject of each lag, with every outcome a stage.
    fn feed(&mut self) -> Result<()> {
        let spec = self.schema.spec();
        let drawn: Vec<usize> = self.stages.iter().map(|stage| stage.line.handle.line).collect();
        self.forget(|line| line.shape().is_none() && !drawn.contains(&line.handle.line));
        self.generate.outcomes = spec.outcomes().map(|line| line.handle.line).collect();
        loop {
            if let Some((line, first)) = self.over_time.unfiltered.pop() {
                self.filter(line, first)?;
                continue;
            }
            let Some((at, line, mut tokens)) = self.over_time.pending.pop() else { return Ok(()) };
            // The line is not opened, for then its outcome would be data.
            for token in tokens.iter_mut().filter(|token| matches!(token, Token::This)) {
                *token = Token::Named(line.name[..].into());
            }
            self.over_time.fed = Some(line);
            self.over_time.stepping.lags[at].next = Expr { tokens }.lower(self.graph, self)?;
        }
    }
}

/// The index of one of the graph's columns.
pub(super) fn index(column: Sym<'_>) -> usize {
    Store::read_by(column)[0].1
}
