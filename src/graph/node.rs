//! A node as the arena stores it.

use std::hash::{Hash, Hasher};

use super::{Interval, Op};

/// A node's position. Operands always come before the nodes that use them.
pub(crate) type Id = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Const(u64),
    Param(usize),
    Column(usize),
    Input(usize),
    Lookup { first: u32, len: u32, index: Id },
    Op(Op, [Id; 3]),
}

/// Two words, where the derived hash would feed in each field and the operands byte by byte.
impl Hash for Kind {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let [first, second] = match *self {
            Self::Const(bits) => [bits >> 32, bits],
            Self::Param(at) => [1, at as u64],
            Self::Column(at) => [2, at as u64],
            Self::Input(at) => [3, at as u64],
            Self::Lookup { first, index, .. } => [4, pair(first, index)],
            Self::Op(op, [a, b, c]) => [pair(c, op as u32), pair(b, a)],
        };
        state.write_u64(first);
        state.write_u64(second);
    }
}

/// What a node depends on, as a set of these bits.
pub(super) mod depends {
    pub(in crate::graph) const PARAM: u8 = 1;
    pub(in crate::graph) const COLUMN: u8 = 2;
    /// Varies from row to row because a parameter is looked up by group.
    pub(in crate::graph) const LOOKUP: u8 = 4;
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) depends: u8,
    pub(super) range: Interval,
    pub(super) finite: bool,
}

/// Whether a new node is sure to be a finite number. `nodes` holds its operands. Sums and products
/// are taken not to overflow, and a parameter by itself not to be 0 or huge.
pub(super) fn is_finite(kind: Kind, range: Interval, nodes: &[Node]) -> bool {
    let bounded = range.lo.is_finite() && range.hi.is_finite();
    let (op, args) = match kind {
        Kind::Const(_) | Kind::Column(_) => return bounded,
        Kind::Op(op, ids) => (op, ids.map(|id| nodes[id as usize])),
        _ => return true,
    };
    let [a, b, _] = args;
    let is_param = |node: Node| matches!(node.kind, Kind::Param(_) | Kind::Lookup { .. });
    let defined = match op {
        Op::Less | Op::Equal => return true,
        Op::Div => is_param(b) || !b.range.contains(0.0),
        Op::Exp | Op::ExpM1 => is_param(a) || bounded,
        Op::Sqrt => a.range.lo >= 0.0,
        Op::Ln | Op::LnGamma | Op::Pow => a.range.lo > 0.0,
        Op::Ln1p => a.range.lo > -1.0,
        Op::Add | Op::Sub | Op::Mul | Op::MulNoNan | Op::Max | Op::Select | Op::Abs => true,
        Op::Square | Op::Sin | Op::Cos | Op::Tanh | Op::InvLogit | Op::LnAddExp => true,
        Op::NormalCdf | Op::LnNormalCdf | Op::InverseMills => true,
        _ => false,
    };
    defined && args[..op.arity()].iter().all(|arg| arg.finite)
}
