//! The constructors of nodes. They simplify as they go and reach for the stable primitives, so
//! that `ln(inv_logit(x))` holds in the tails. No rewrite narrows a domain.

use super::{Op, Sym, View};

impl<'g> Sym<'g> {
    /// `op` of its arguments, with every rewrite.
    pub(super) fn apply(op: Op, [a, b, c]: [Self; 3]) -> Self {
        match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::MulNoNan => a.mul_no_nan(b),
            Op::Pow => a.pow(b),
            Op::Select => a.select(b, c),
            Op::Guard => a.guard(b, c),
            Op::Abs => a.abs(),
            Op::Ln => a.ln(),
            Op::Ln1p => a.ln_1p(),
            Op::InvLogit => a.inv_logit(),
            Op::Ln1mExp => a.ln_1m_exp(),
            Op::LnAddExp => a.ln_add_exp(b),
            _ => a.graph().raw(op, &[a, b, c][..op.arity()]),
        }
    }

    pub(crate) fn unary(self, op: Op) -> Self {
        self.graph().raw(op, &[self])
    }

    pub(crate) fn binary(self, op: Op, other: Self) -> Self {
        self.graph().raw(op, &[self, other])
    }

    /// `x`, if this is `-x`.
    fn negated(self) -> Option<Self> {
        match self.view() {
            View::Op(Op::Mul, [factor, x, _]) if factor.is(-1.0) => Some(x),
            _ => None,
        }
    }

    /// `x`, if this is `1 - exp(x)`.
    fn negated_exp_m1(self) -> Option<Self> {
        self.negated()?.inside(Op::ExpM1)
    }

    /// What this is the inverse log, logit, probit or cloglog link of, or else itself.
    pub(crate) fn unlinked(self) -> Self {
        let cloglog = || self.negated_exp_m1()?.negated()?.inside(Op::Exp);
        let links = [Op::Exp, Op::InvLogit, Op::NormalCdf];
        links.into_iter().find_map(|link| self.inside(link)).or_else(cloglog).unwrap_or(self)
    }

    /// `x`, if this is `1 + x`.
    fn one_plus(self) -> Option<Self> {
        match self.view() {
            View::Op(Op::Add, [one, x, _] | [x, one, _]) if one.is(1.0) => Some(x),
            View::Op(Op::Sub, [one, x, _]) if one.is(1.0) => Some(-x),
            _ => None,
        }
    }

    /// This as a factor that every row shares, times the rest.
    pub(crate) fn factors(self) -> (Self, Self) {
        if !self.varies() {
            return (self, self.constant(1.0));
        }
        match self.view() {
            View::Op(Op::Mul, [shared, rest, _]) if !shared.varies() => (shared, rest),
            _ => (self.constant(1.0), self),
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        if self.is(0.0) || other.is(0.0) {
            return if self.is(0.0) { other } else { self };
        }
        match (self.negated(), other.negated()) {
            (_, Some(other)) => self - other,
            (Some(this), _) => other - this,
            _ => self.binary(Op::Add, other),
        }
    }

    pub(super) fn minus(self, other: Self) -> Self {
        match (self.view(), other.view()) {
            (_, View::Const(0.0)) => self,
            (View::Const(0.0), _) => -other,
            (View::Const(1.0), View::Op(Op::InvLogit, [x, ..])) => (-x).inv_logit(),
            (View::Const(1.0), View::Op(Op::NormalCdf, [x, ..])) => (-x).normal_cdf(),
            (View::Const(1.0), _) if let Some(x) = other.negated_exp_m1() => x.exp(),
            (View::Const(1.0), View::Op(Op::Exp, [x, ..])) => -x.exp_m1(),
            (View::Op(Op::Exp, [x, ..]), View::Const(1.0)) => x.exp_m1(),
            _ => match other.negated() {
                Some(other) => self.binary(Op::Add, other),
                None => self.binary(Op::Sub, other),
            },
        }
    }

    /// Factors that every row shares move outward and multiply together, once for all the rows.
    pub(super) fn times(self, other: Self) -> Self {
        let is_row_work =
            (self.has_param() || other.has_param()) && (self.varies() || other.varies());
        if self.is(1.0) || other.is(1.0) || !is_row_work {
            return self.product(other);
        }
        let (shared, rest) = self.factors();
        let (other_shared, other_rest) = other.factors();
        shared.product(other_shared).product(rest.product(other_rest))
    }

    /// The product with constants first, then what rows share, and constants multiplied out.
    fn product(self, other: Self) -> Self {
        if self.is(1.0) || other.is(1.0) {
            return if self.is(1.0) { other } else { self };
        }
        let rank = |x: Self| (x.varies(), x.has_param(), x.id());
        let (a, b) = if rank(self) <= rank(other) { (self, other) } else { (other, self) };
        match (a.view(), b.view()) {
            (View::Const(0.0), _) if b.has_param() => a,
            (View::Const(c), View::Op(Op::Mul, [inner, x, _]))
                if inner.as_const().is_some() && (b.has_param() || c == -1.0) =>
            {
                (c * inner).product(x)
            }
            _ => a.binary(Op::Mul, b),
        }
    }

    pub(super) fn over(self, other: Self) -> Self {
        if other.is(1.0) {
            return self;
        }
        if !(self.has_param() || other.has_param()) {
            return self.binary(Op::Div, other);
        }
        if let Some(x) = other.inside(Op::Exp) {
            return self.inside(Op::Exp).map_or_else(|| self * (-x).exp(), |top| (top - x).exp());
        }
        if let Some(power) = other.one_plus()
            && let Some(x) = power.inside(Op::Exp)
        {
            return if self == power { x.inv_logit() } else { self * (-x).inv_logit() };
        }
        if let Some(share) = self.share_of(other) {
            return share;
        }
        // A reciprocal is cheaper than the quotient, or is shared with its derivatives.
        let reciprocal = |x: Self| if x.is(1.0) { x } else { x.constant(1.0).binary(Op::Div, x) };
        let (shared, rest) = other.factors();
        self * reciprocal(shared) * reciprocal(rest)
    }

    /// `self / total` as `k / (1 + c / x)`, if it is `k x / (c + x)` and `x` may be infinite.
    fn share_of(self, total: Self) -> Option<Self> {
        let View::Op(Op::Add, [a, b, _]) = total.view() else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(x, c)| {
            let may_be_infinite = match x.view() {
                View::Op(Op::Exp, _) => !x.is_finite(),
                View::Op(Op::Pow, [base, ..]) => !base.is_finite(),
                _ => false,
            };
            let k = match self.view() {
                _ if !may_be_infinite => return None,
                _ if self == x => self.constant(1.0),
                View::Op(Op::Mul, [k, rest, _] | [rest, k, _]) if rest == x => k,
                _ => return None,
            };
            Some(k / (1.0 + c / x))
        })
    }

    pub(crate) fn pow(self, power: Self) -> Self {
        match power.as_const() {
            Some(0.0) => self.constant(1.0),
            Some(1.0) => self,
            Some(0.5) => self.sqrt(),
            Some(n @ -16.0..0.0) if n.fract() == 0.0 => 1.0 / self.pow(-power),
            Some(n @ 0.0..=16.0) if n.fract() == 0.0 => {
                let half = self.pow(self.constant((n / 2.0).floor()));
                half.square() * self.pow(self.constant(n % 2.0))
            }
            _ if self.range().lo > 0.0 && (power.has_param() || self.has_param()) => {
                (power * self.ln()).exp()
            }
            _ => self.binary(Op::Pow, power),
        }
    }

    pub(crate) fn square(self) -> Self {
        self.negated().unwrap_or(self).unary(Op::Square)
    }

    pub(crate) fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    pub(crate) fn abs(self) -> Self {
        match self.factors() {
            _ if self.range().lo >= 0.0 => self,
            (shared, rest) if shared.has_param() && self.varies() => shared.abs() * rest.abs(),
            _ => self.unary(Op::Abs),
        }
    }

    pub(crate) fn exp(self) -> Self {
        self.unary(Op::Exp)
    }

    pub(crate) fn exp_m1(self) -> Self {
        self.unary(Op::ExpM1)
    }

    pub(crate) fn ln(self) -> Self {
        let simple = |x: Self| !x.has_param() || !x.has_column() || x.inside(Op::Exp).is_some();
        match self.view() {
            View::Op(Op::Exp, [x, ..]) => x,
            View::Op(Op::InvLogit, [x, ..]) => -(-x).softplus(),
            View::Op(Op::NormalCdf, [x, ..]) => x.unary(Op::LnNormalCdf),
            View::Op(Op::Add, [a, b, _])
                if let Some((x, y)) = a.inside(Op::Exp).zip(b.inside(Op::Exp)) =>
            {
                x.ln_add_exp(y)
            }
            _ if let Some(x) = self.negated_exp_m1() => x.ln_1m_exp(),
            // The log of each factor is needed less often than that of their product, or is free.
            View::Op(Op::Mul, [a, b, _])
                if self.has_param()
                    && (self.has_column() || b.inside(Op::Exp).or(a.inside(Op::Exp)).is_some())
                    && [a, b].iter().all(|&x| x.range().lo >= 0.0 && simple(x)) =>
            {
                a.ln() + b.ln()
            }
            _ => self.one_plus().map_or_else(|| self.unary(Op::Ln), Self::ln_1p),
        }
    }

    pub(crate) fn ln_1p(self) -> Self {
        match (self.view(), self.negated().map(Self::view)) {
            (View::Op(Op::Exp, [x, ..]), _) => x.softplus(),
            (View::Op(Op::ExpM1, [x, ..]), _) => x,
            (_, Some(View::Op(Op::InvLogit, [x, ..]))) => -x.softplus(),
            (_, Some(View::Op(Op::NormalCdf, [x, ..]))) => (-x).unary(Op::LnNormalCdf),
            (_, Some(View::Op(Op::Exp, [x, ..]))) => x.ln_1m_exp(),
            _ => self.unary(Op::Ln1p),
        }
    }

    /// `ln(1 - self)`.
    pub(crate) fn ln_1m(self) -> Self {
        // A constant `1 - y` would be rounded before the log could see its form.
        if self.as_const().is_some() { (-self).ln_1p() } else { (1.0 - self).ln() }
    }

    /// `ln(1 - exp(self))`.
    pub(crate) fn ln_1m_exp(self) -> Self {
        /// Below this, `ln(1 - exp(-exp(x)))` rounds to `x`, and further on `exp(x)` underflows.
        const LINEAR_BELOW: f64 = -37.0;
        let plain = self.unary(Op::Ln1mExp);
        match self.negated().and_then(|x| x.inside(Op::Exp)) {
            Some(x) => x.less(self.constant(LINEAR_BELOW)).select(x, plain),
            None => plain,
        }
    }

    /// `x`, if this is what [`ln_1m_exp`](Self::ln_1m_exp) makes of `-exp(x)`.
    pub(super) fn inside_ln_inv_cloglog(self) -> Option<Self> {
        let View::Op(Op::Select, [_, x, plain]) = self.view() else { return None };
        let exponent = plain.inside(Op::Ln1mExp)?;
        (exponent.negated()?.inside(Op::Exp)? == x && exponent.ln_1m_exp() == self).then_some(x)
    }

    /// `ln(self * exp(a) + (1 - self) * exp(b))`.
    pub(crate) fn ln_mix(self, a: Self, b: Self) -> Self {
        (self.ln() + a).ln_add_exp(self.ln_1m() + b)
    }

    pub(crate) fn normal_cdf(self) -> Self {
        self.unary(Op::NormalCdf)
    }

    pub(crate) fn inv_logit(self) -> Self {
        self.binary(Op::InvLogit, self.exp_neg_abs())
    }

    /// `ln(1 + exp(self))`.
    pub(crate) fn softplus(self) -> Self {
        self.ln_add_exp(self.constant(0.0))
    }

    pub(crate) fn ln_add_exp(self, other: Self) -> Self {
        self.graph()
            .raw(Op::LnAddExp, &[self, other, (self - other).exp_neg_abs().unary(Op::Ln1pUnit)])
    }

    /// The same for one or more `logs`.
    pub(crate) fn ln_sum_exp(logs: &[Self]) -> Self {
        logs[1..].iter().copied().fold(logs[0], Self::ln_add_exp)
    }

    fn exp_neg_abs(self) -> Self {
        self.negated().unwrap_or(self).unary(Op::ExpNegAbs)
    }

    pub(crate) fn ln_gamma(self) -> Self {
        self.unary(Op::LnGamma)
    }

    /// `ln_gamma(self + n) - ln_gamma(self)`, with the large parts cancelled on paper.
    pub(crate) fn ln_rising(self, n: Self) -> Self {
        let top = self + n;
        (self - 0.5) * (n / self).ln_1p() + n * (top.ln() - 1.0) + top.unary(Op::Stirling)
            - self.unary(Op::Stirling)
    }

    /// 1 where `self < other`, else 0.
    pub(crate) fn less(self, other: Self) -> Self {
        self.binary(Op::Less, other)
    }

    /// 1 where `self == other`, else 0.
    pub(crate) fn equals(self, other: Self) -> Self {
        self.binary(Op::Equal, other)
    }

    /// 1 where this is 0, else 0.
    pub(crate) fn not(self) -> Self {
        self.equals(self.constant(0.0))
    }

    /// 0 where this is 0, else 1.
    pub(crate) fn truth(self) -> Self {
        if matches!(self.view(), View::Op(Op::Less | Op::Equal, _)) {
            self
        } else {
            self.not().not()
        }
    }

    pub(crate) fn max(self, other: Self) -> Self {
        self.binary(Op::Max, other)
    }

    pub(crate) fn min(self, other: Self) -> Self {
        -(-self).max(-other)
    }

    /// `yes` where `self` is not 0, else `no`.
    pub(crate) fn select(self, yes: Self, no: Self) -> Self {
        match self.as_const() {
            Some(0.0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => self.graph().raw(Op::Select, &[self, yes, no]),
        }
    }

    /// 0 where `lo <= self <= hi`, else minus infinity.
    pub(crate) fn guard(self, lo: Self, hi: Self) -> Self {
        if lo.range().hi <= self.range().lo && self.range().hi <= hi.range().lo {
            return self.constant(0.0);
        }
        self.graph().raw(Op::Guard, &[self, lo, hi])
    }

    /// `choices[self]`, where `self` is data. Neighbouring parameters become one look-up.
    pub(crate) fn pick(self, choices: &[Self]) -> Self {
        let graph = self.graph();

        if let Some(first) = choices.first().and_then(|choice| choice.as_param())
            && choices.iter().enumerate().all(|(k, choice)| choice.as_param() == Some(first + k))
        {
            let range =
                choices.iter().fold(choices[0].range(), |range, choice| range.hull(choice.range()));
            return graph.lookup(first, choices.len(), self, range);
        }
        let chosen = |k: usize| self.equals(self.constant(k as f64));
        graph.sum(choices.iter().enumerate().map(|(k, &choice)| chosen(k).mul_no_nan(choice)))
    }
}
