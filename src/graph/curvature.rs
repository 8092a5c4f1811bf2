//! A proof of concavity by the composition rules (Grant, Boyd and Ye, 2006).

use super::{Op, Sym, View, node_map};

/// What is proved of a node. One that is both is affine.
#[derive(Clone, Copy, PartialEq)]
struct Curvature {
    convex: bool,
    concave: bool,
    fixed: bool,
}

impl Curvature {
    const FIXED: Self = Self { convex: true, concave: true, fixed: true };

    fn new(convex: bool, concave: bool) -> Self {
        Self { convex, concave, fixed: false }
    }

    fn affine(self) -> bool {
        self.convex && self.concave
    }

    fn times(self, factor: Sym<'_>) -> Self {
        match factor.range() {
            range if range.lo >= 0.0 => self,
            range if range.hi <= 0.0 => Self::new(self.concave, self.convex),
            _ => Self::new(self.affine(), self.affine()),
        }
    }
}

impl Sym<'_> {
    /// Whether this is provably concave in the parameters for which `free` holds.
    pub(crate) fn is_concave(self, free: &[bool]) -> bool {
        let nodes = self.graph().walk(&[self], Sym::has_param);
        let mut curvatures = node_map::<Curvature>(&nodes);
        for node in nodes {
            let curvature = match node.view() {
                _ if !node.has_param() => Curvature::FIXED,
                View::Op(..) if node.args().all(|arg| curvatures[&arg].fixed) => Curvature::FIXED,
                _ if let Some(x) = node.inside_ln_inv_cloglog() => {
                    Curvature::new(false, curvatures[&x].concave)
                }
                View::Op(op, args) => compose(
                    op,
                    args,
                    args.map(|arg| *curvatures.get(&arg).unwrap_or(&Curvature::FIXED)),
                ),
                View::Input(_) => Curvature::new(true, true),
                _ if !node.params().into_iter().any(|at| free[at]) => Curvature::FIXED,
                _ if node.as_params().is_some() => Curvature::new(true, true),
                // Nothing is known of the entries of an array.
                _ => Curvature::new(false, false),
            };
            curvatures.insert(node, curvature);
        }
        curvatures[&self].concave
    }
}

fn compose(op: Op, [x, y, _]: [Sym<'_>; 3], [a, b, c]: [Curvature; 3]) -> Curvature {
    match op {
        Op::Add => Curvature::new(a.convex && b.convex, a.concave && b.concave),
        Op::Sub => Curvature::new(a.convex && b.concave, a.concave && b.convex),
        Op::Mul | Op::MulNoNan if a.fixed => b.times(x),
        Op::Mul | Op::MulNoNan if b.fixed => a.times(y),
        Op::Select if a.fixed => Curvature::new(b.convex && c.convex, b.concave && c.concave),
        Op::Guard => Curvature::new(false, a.affine() && b.affine() && c.affine()),
        Op::Abs | Op::Square | Op::LnGamma => Curvature::new(a.affine(), false),
        Op::Exp | Op::ExpM1 => Curvature::new(a.convex, false),
        Op::LnAddExp | Op::Max => Curvature::new(a.convex && b.convex, false),
        Op::Ln | Op::Ln1p | Op::Sqrt | Op::LnNormalCdf => Curvature::new(false, a.concave),
        Op::Ln1mExp => Curvature::new(false, a.convex),
        _ => Curvature::new(false, false),
    }
}
