//! A log posterior as a sum of terms, each over a table as small as is exact, and the programs that
//! are compiled from them.

use super::compile::{self, Batch, Order, Program, Trace};
use super::hierarchy::Hierarchy;
use super::limits::{Limits, NaturalValues};
use super::lowered::LoweredModel;
use super::reduce;
use super::term::{Term, TermKind};
use crate::data::Data;
use crate::dist::fraction;
use crate::engine::analyze::Structure;
use crate::engine::lower::Statement;
use crate::engine::schema::Schema;
use crate::engine::transform::Transform;
use crate::error::Result;
use crate::graph::{Graph, Op, Sym};
use crate::numeric::Partition;

pub(crate) struct Posterior<'g, 'a> {
    pub(crate) model: LoweredModel<'g, 'a>,
    limits: Limits<'g>,
    /// The term of each statement, and what it was reduced to.
    whole_terms: Vec<Term<'g>>,
    by_statement: Vec<Vec<Term<'g>>>,
    pub(super) terms: Vec<Term<'g>>,
    /// How many of the last terms take a Jacobian out.
    jacobians: usize,
    pub(crate) transform: Transform,
    pub(crate) structure: Structure,
}

impl<'g, 'a> Posterior<'g, 'a> {
    pub(crate) fn new(graph: &'g Graph, schema: &'a Schema, data: &'a Data) -> Result<Self> {
        Ok(Self::unreduced(graph, schema, data)?.reduced())
    }

    /// The same with no walls at the limits of priors. Some parameters may then stand for others,
    /// which the [`NaturalValues`] give.
    pub(crate) fn for_sampling(
        graph: &'g Graph,
        schema: &'a Schema,
        data: &'a Data,
    ) -> Result<(Self, Option<NaturalValues>)> {
        let mut posterior = Self::unreduced(graph, schema, data)?;
        let Self { model: LoweredModel { lowering, statements }, terms, transform, .. } =
            &mut posterior;
        let (limits, natural) =
            Limits::remove(schema, statements, terms, transform, &lowering.store);
        posterior.limits = limits;
        Ok((posterior.reduced(), natural))
    }

    fn reduced(mut self) -> Self {
        let store = &mut self.model.lowering.store;
        self.by_statement = self.terms.iter().map(|&term| reduce::reduce(term, store)).collect();
        self.whole_terms = std::mem::replace(&mut self.terms, gathered(self.by_statement.concat()));
        self
    }

    pub(super) fn unreduced(graph: &'g Graph, schema: &'a Schema, data: &'a Data) -> Result<Self> {
        let model = LoweredModel::new(graph, schema, data)?;
        let statements = &model.statements;
        let densities: Vec<Sym<'g>> = statements.iter().map(Statement::in_posterior).collect();
        let structure =
            Structure::of(schema, statements, &densities, &model.lowering.store.columns);
        let mut terms = Vec::new();
        for (statement, density) in statements.iter().zip(densities) {
            let kind = if statement.line.is_outcome() {
                TermKind::Likelihood
            } else if structure.effects.contains(schema.span(statement.line).start) {
                TermKind::Effects
            } else {
                TermKind::Prior
            };
            // A sum over no rows is 0, whatever their density would be.
            let density = if statement.rows == 0 { graph.constant(0.0) } else { density };
            let weight = graph.constant(1.0);
            terms.push(Term { density, weight, rows: statement.rows, kind, reduced: false });
        }
        Ok(Self {
            transform: model.transform(),
            model,
            limits: Limits::default(),
            whole_terms: Vec::new(),
            by_statement: Vec::new(),
            terms,
            jacobians: 0,
            structure,
        })
    }

    /// Takes out the Jacobians of simplexes and correlation matrices, so that the mode is that of
    /// their own entries.
    pub(crate) fn on_natural_scale(&mut self) {
        let fractions =
            self.model.statements.iter().filter(|own| own.family.is(&fraction::STRETCHED));
        let term = |own: &Statement<'g, 'a>| Term {
            density: -fraction::ln_jacobian(own.variate, &own.args),
            weight: own.variate.constant(1.0),
            rows: own.rows,
            kind: TermKind::Prior,
            reduced: false,
        };
        let terms: Vec<_> = fractions.map(term).filter(|term| !term.density.is(0.0)).collect();
        self.jacobians = terms.len();
        self.terms.extend(terms);
    }

    pub(crate) fn schema(&self) -> &'a Schema {
        self.model.schema()
    }

    pub(crate) fn compile(&mut self, order: Order) -> Program {
        self.compile_terms(&self.terms.clone(), order)
    }

    /// The gradient, with more spent on making it quick.
    pub(crate) fn compile_for_sampling(&mut self) -> Program {
        let store = &mut self.model.lowering.store;
        let each = self.whole_terms.iter().zip(&self.by_statement);
        let terms = each.flat_map(|(&whole, reduced)| reduce::hoisted(whole, reduced, store));
        let terms = gathered(terms.collect());
        self.compile_terms(&terms, Order::Gradient)
    }

    fn compile_terms(&mut self, terms: &[Term<'g>], order: Order) -> Program {
        // The transform sums the steps between cutpoints, which fills their rows.
        let full = self.transform.ordered.concat();
        compile::compile(terms, &mut self.model.lowering.store, self.transform.len(), &full, order)
    }

    /// The term whose gradient is that of the determinant in Laplace's method.
    pub(crate) fn trace(&mut self, effects: &Partition) -> Option<Trace> {
        compile::compile_trace(&self.terms, &mut self.model.lowering.store, effects)
    }

    /// The log density for many points at once.
    pub(crate) fn batch(&mut self, values: Program) -> Batch {
        // Draws are weighed by the density of the free parameters, Jacobians and all.
        if self.jacobians > 0 {
            let terms = self.terms[..self.terms.len() - self.jacobians].to_vec();
            return Batch::new(self.compile_terms(&terms, Order::Value), None);
        }
        let whole = self
            .model
            .lowering
            .graph
            .sum(self.terms.iter().map(|term| term.density * term.weight * term.rows as f64));
        Batch::new(values, Some(whole).filter(|whole| !whole.varies()))
    }

    /// The value and Hessian programs of a cheap stand-in, which weights a subset of the rows, and
    /// the greatest of those weights. There is none unless it would be much smaller.
    pub(crate) fn subsampled(&mut self) -> Option<([Program; 2], f64)> {
        const FEWEST_ROWS: usize = 4096;
        const ROWS_FOR_A_PARAMETER: usize = 50;
        let kept = FEWEST_ROWS.max(ROWS_FOR_A_PARAMETER * self.transform.len());
        let is_large = |term: &Term<'g>| {
            term.kind == TermKind::Likelihood && term.rows > 4 * kept && !term.reduced
        };
        let rows = self.terms.iter().filter(|term| is_large(term)).map(|term| term.rows).max()?;
        let mut terms = self.terms.clone();
        for term in terms.iter_mut().filter(|term| is_large(term)) {
            *term = reduce::subsample(*term, kept, &mut self.model.lowering.store);
        }
        let programs =
            [Order::Value, Order::Hessian].map(|order| self.compile_terms(&terms, order));
        Some((programs, rows as f64 / kept as f64))
    }

    /// The model as a Gaussian given its hyperparameters, if it has some and others too.
    pub(crate) fn hierarchy(&mut self) -> Option<Hierarchy> {
        let LoweredModel { lowering, statements } = &mut self.model;
        let roles = &self.structure.roles;
        Hierarchy::new(statements, &self.limits, roles, &self.transform, &mut lowering.store)
    }

    /// The value and Hessian programs of each outcome, and last of the priors that have no rows in
    /// the `hierarchy`.
    pub(crate) fn parts(&mut self, hierarchy: &Hierarchy) -> Vec<[Program; 2]> {
        let mut parts = Vec::new();
        let mut priors = Vec::new();
        for (k, terms) in self.by_statement.iter().enumerate() {
            if self.model.statements[k].line.is_outcome() {
                parts.push(gathered(terms.clone()));
            } else if !hierarchy.has_rows[k] {
                priors.extend(terms);
            }
        }
        parts.push(gathered(priors));
        let programs = |terms: &Vec<Term<'g>>| {
            [Order::Value, Order::Hessian].map(|order| self.compile_terms(terms, order))
        };
        parts.iter().map(programs).collect()
    }

    /// Whether the density may be 0 somewhere inside the supports of the parameters.
    pub(crate) fn has_walls(&self) -> bool {
        let densities: Vec<Sym<'g>> = self.terms.iter().map(|term| term.density).collect();
        let mut nodes = self.model.lowering.graph.walk(&densities, Sym::has_param).into_iter();
        nodes.any(|node| node.has_param() && node.inside(Op::Guard).is_some())
    }
}

/// Joins the terms that have no rows into one of each kind.
fn gathered(terms: Vec<Term<'_>>) -> Vec<Term<'_>> {
    let (scalars, mut terms): (Vec<_>, Vec<_>) =
        terms.into_iter().partition(|term| !term.density.varies() && !term.weight.varies());
    for kind in TermKind::ALL {
        let own = scalars.iter().filter(|term| term.kind == kind);
        let sum = own
            .map(|term| term.density * term.weight * term.rows as f64)
            .reduce(|sum, term| sum + term);
        terms.extend(sum.map(|density| Term {
            density,
            weight: density.constant(1.0),
            rows: 1,
            kind,
            reduced: true,
        }));
    }
    terms
}
