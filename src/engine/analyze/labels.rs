//! Components of a mixture that nothing in the model tells apart, so that they can swap labels.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dist::Family;
use crate::engine::lower::{Distribution, Generate, Lowering};
use crate::engine::schema::Schema;
use crate::error::list;
use crate::graph::{Graph, Sym, View};
use crate::warning::{Warning, warning};

impl Schema {
    /// A warning for the first outcome that has such components.
    pub(crate) fn label_warning(&self) -> Option<Warning> {
        let mut dists = self.spec().outcomes().filter_map(|line| line.dist());
        dists.find(|dist| dist.family.any(&|family| family.name() == "mixture"))?;
        let graph = Graph::new();
        let lines = Lowering::unbound(&graph, self, Generate::default()).distributions().ok()?;
        let model = Lines { schema: self, lines: &lines };
        let mut outcomes = lines.iter().filter(|line| line.line.is_outcome());
        outcomes.find_map(|outcome| {
            let mut swapped = model.swapped(&**outcome.family, &outcome.args)?;
            swapped.sort_unstable();
            let names = self.names.pick(swapped);
            let warning = warning!(
                LabelSwitching,
                "Components of the mixture for `{}` have the same priors, so they can swap labels, \
                 and each labelling is a mode. Predictions and scores are not affected, but {} \
                 mean nothing apart from a labelling. Give the components different priors, or \
                 order them, as in `ordered[2]: mu ~ ...`.",
                outcome.line.name,
                list(&names)
            );
            Some(warning.naming(names))
        })
    }
}

struct Lines<'s, 'g> {
    schema: &'s Schema,
    lines: &'s [Distribution<'g, 's>],
}

impl<'g> Lines<'_, 'g> {
    /// The parameters that change places between two components of a mixture in `family`.
    fn swapped(&self, family: &dyn Family, args: &[Sym<'g>]) -> Option<Vec<usize>> {
        let parts = family.parts();
        let inner = parts.iter().find_map(|part| self.swapped(&*part.family, part.own(args)));
        if inner.is_some() || family.name() != "mixture" {
            return inner;
        }
        let shares = &args[..parts[0].args.start];
        let can_trade = |i: usize, j: usize| match shares {
            [first] => first.has_param() || first.is(0.5),
            _ => shares[i] == shares[j] || (shares[i].has_param() && shares[j].has_param()),
        };
        let pairs = (0..parts.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let mut alike =
            pairs.filter(|&(i, j)| can_trade(i, j) && parts[i].family.is(&*parts[j].family));
        alike.find_map(|(i, j)| self.exchange(parts[i].own(args), parts[j].own(args)))
    }

    /// The parameters whose exchange turns `left` into `right` and leaves the priors as they are.
    fn exchange(&self, left: &[Sym<'g>], right: &[Sym<'g>]) -> Option<Vec<usize>> {
        let mut waiting: Vec<_> = left.iter().copied().zip(right.iter().copied()).collect();
        let mut seen = FxHashSet::default();
        let mut partners = FxHashMap::default();
        while let Some((a, b)) = waiting.pop() {
            if a == b || !seen.insert((a, b)) {
                continue;
            }
            match (a.view(), b.view()) {
                (View::Op(op, _), View::Op(other, _)) if op == other => {}
                (View::Param(_), View::Param(_)) | (View::Lookup { .. }, View::Lookup { .. }) => {
                    let own = a.as_params()?;
                    let others = b.as_params()?;
                    let prior = self.prior_of(own.start)?;
                    let other = self.prior_of(others.start)?;
                    let support = &self.schema.design.support;
                    if !prior.family.is(&**other.family)
                        || support[own.clone()] != support[others.clone()]
                        || self.schema.design.ordered.iter().any(|chain| chain.contains(&own.start))
                    {
                        return None;
                    }
                    for (i, j) in own.zip(others).flat_map(|(i, j)| [(i, j), (j, i)]) {
                        if *partners.entry(i).or_insert(j) != j {
                            return None;
                        }
                    }
                    waiting.extend(prior.args.iter().copied().zip(other.args.iter().copied()));
                }
                _ => return None,
            }
            waiting.extend(a.args().zip(b.args()));
        }
        (!partners.is_empty()).then(|| partners.into_keys().collect())
    }

    fn prior_of(&self, param: usize) -> Option<&Distribution<'g, '_>> {
        self.lines.iter().find(|line| self.schema.span(line.line).contains(&param))
    }
}
