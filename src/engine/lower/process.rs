//! The value of a process in each row of a table, be the row fitted or new.

use std::sync::Arc;

use super::lowering::Lowering;
use super::stage::{AtNewPoints, Conditional, Stage};
use crate::engine::schema::{Derived, Source, Unseen};
use crate::error::Result;
use crate::expr::{Index, Process};
use crate::graph::{Interval, Sym, View, decorrelate};
use crate::model::{Line, Origin};

impl<'g, 'a> Lowering<'g, 'a> {
    /// A latent `process`, less its mean. `index` is each row's place among its fitted points.
    pub(super) fn process(&mut self, process: &Arc<Process>, index: &Index) -> Result<Sym<'g>> {
        if self.is_on_fitted() {
            return self.dense_entry(&process.deviations, &[(index.clone(), process.len)]);
        }
        let code = self.point_codes(process)?;
        self.once(self.line(process.line), Some(code), |this| {
            let zero = code.constant(0.0);
            let is_new = code.less(zero);
            let fitted = this.dense(&process.deviations)?.lookup(is_new.select(zero, code));
            Ok(is_new.select(this.at_new_points(process, code, Conditional::Draw)?, fitted))
        })
    }

    /// A prediction of an outcome whose rows are jointly Normal.
    pub(crate) fn joint_outcome(
        &mut self,
        line: &'a Line,
        wanted: Conditional,
    ) -> Result<Option<Sym<'g>>> {
        let Origin::Joint { mean, process, .. } = &line.declared.origin else { return Ok(None) };
        let code = self.point_codes(process)?;
        Ok(Some(self.expr(line, mean)? + self.at_new_points(process, code, wanted)?))
    }

    /// The log density of such an outcome in each row given the fitted ones, if the table has others.
    pub(crate) fn joint_at_new_rows(&mut self, line: &'a Line) -> Result<Option<Sym<'g>>> {
        let Origin::Joint { mean, process, .. } = &line.declared.origin else { return Ok(None) };
        if self.is_on_fitted() {
            return Ok(None);
        }
        let code = self.point_codes(process)?;
        let mean = self.expr(line, mean)? + self.at_new_points(process, code, Conditional::Mean)?;
        let sd = self.at_new_points(process, code, Conditional::Sd)?;
        let normal = &line.dist().expect("an outcome has a distribution").family;
        Ok(Some(normal.log_density(self.variate(line)?, &[mean, sd])))
    }

    /// Such an outcome as independent rows with the same total log density, if its correlations are
    /// known and its mean is a sum of columns times coefficients. Decorrelating each column once
    /// makes it a plain regression.
    pub(super) fn decorrelated(&mut self, line: &'a Line, rows: usize) -> Result<Option<Sym<'g>>> {
        let Origin::Joint { mean, sd, factor, .. } = &line.declared.origin else { return Ok(None) };
        let residual = self.variate(line)? - self.expr(line, mean)?;
        let sd = self.expr(line, sd)?;
        let terms = residual.separated(rows);
        let is_linear = terms.iter().all(|[times, column]| !times.varies() && !column.has_param());
        if !is_linear || sd.varies() || self.store.unbound_in(residual).is_some() {
            return Ok(None);
        }
        let factor = self.dense(factor)?.data();
        let Some(factor) = factor.filter(|own| own.len() == rows * rows && own[0].is_finite())
        else {
            return Ok(None);
        };
        let pivots = self.store.add_values((0..rows).map(|row| factor[row * (rows + 1)]).collect());
        let decorrelated = |[times, column]: [Sym<'g>; 2]| {
            let mut values = self.store.values(column, rows).to_vec();
            decorrelate(&factor, &mut values);
            times * self.store.add_values(values)
        };
        let residual = self.graph.sum(terms.into_iter().map(decorrelated));
        let normal = &line.dist().expect("an outcome has a distribution").family;
        Ok(Some(normal.log_density(residual, &[sd.constant(0.0), sd]) - pivots.ln()))
    }

    /// Each row's position among the fitted points, or a negative number for a new point.
    fn point_codes(&mut self, process: &Process) -> Result<Sym<'g>> {
        match &process.groups {
            Some(groups) => self.level(groups.clone(), groups, Unseen::Allowed),
            None => self.column(Source::Derived(Derived::Latent { name: "".into(), open: true })),
        }
    }

    fn at_new_points(
        &mut self,
        process: &Arc<Process>,
        code: Sym<'g>,
        wanted: Conditional,
    ) -> Result<Sym<'g>> {
        let View::Column(codes) = code.view() else { unreachable!("codes are a column") };
        // Reading them shows what the table needs. A fitted group does not need its place.
        for column in process.coordinates.iter().flatten().filter(|_| process.groups.is_none()) {
            self.column(Source::Numbers(column[..].into()))?;
        }
        self.stages.push(Stage {
            line: self.line(process.line),
            args: vec![code.constant(0.0), code.constant(1.0)],
            code: Some(codes),
            group: None,
            needs: Vec::new(),
            process: Some(AtNewPoints { process: process.clone(), wanted }),
        });
        Ok(self.graph.input(self.stages.len() - 1, Interval::ALL))
    }
}
