//! A proof of concavity by the composition rules (Grant, Boyd and Ye, 2006).

use rustc_hash::FxHashMap;

use super::{Op, Sym, View};

/// What is proved of a node. One that is both is affine.
#[derive(Clone, Copy, PartialEq)]
struct Bend {
    convex: bool,
    concave: bool,
    fixed: bool,
}

impl Bend {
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
        let mut bends: FxHashMap<Sym<'_>, Bend> = FxHashMap::default();
        for node in self.graph().walk(&[self], Sym::has_param) {
            let bend = match node.view() {
                _ if !node.has_param() => Bend::FIXED,
                View::Op(..) if node.args().all(|arg| bends[&arg].fixed) => Bend::FIXED,
                View::Op(op, args) => {
                    compose(op, args, args.map(|arg| *bends.get(&arg).unwrap_or(&Bend::FIXED)))
                }
                _ if node.as_params().is_some_and(|at| !free[at].contains(&true)) => Bend::FIXED,
                _ => Bend::new(true, true),
            };
            bends.insert(node, bend);
        }
        bends[&self].concave
    }
}

fn compose(op: Op, [x, y, _]: [Sym<'_>; 3], [a, b, c]: [Bend; 3]) -> Bend {
    match op {
        Op::Add => Bend::new(a.convex && b.convex, a.concave && b.concave),
        Op::Sub => Bend::new(a.convex && b.concave, a.concave && b.convex),
        Op::Mul | Op::Scale if a.fixed => b.times(x),
        Op::Mul | Op::Scale if b.fixed => a.times(y),
        Op::Select if a.fixed => Bend::new(b.convex && c.convex, b.concave && c.concave),
        Op::Guard => Bend::new(false, a.affine() && b.affine() && c.affine()),
        Op::Abs | Op::Square | Op::LnGamma => Bend::new(a.affine(), false),
        Op::Exp | Op::ExpM1 => Bend::new(a.convex, false),
        Op::LnAddExp => Bend::new(a.convex && b.convex, false),
        Op::Ln | Op::Ln1p | Op::Sqrt => Bend::new(false, a.concave),
        _ => Bend::new(false, false),
    }
}
