//! What formulas may not say, and how they are told so.

use rethinking::prelude::*;
use rethinking::{Error, ErrorKind, limits};

use crate::data;

#[track_caller]
fn error(text: &str) -> Error {
    Model::parse(text, &data()).expect_err(text)
}

/// Each text fails with the words in its message, and a pointer under the place.
#[track_caller]
fn assert_refused(cases: &[(&str, &str, &str)]) {
    for (text, words, place) in cases {
        let error = error(text).to_string();
        let [message, line, pointer] = error.lines().collect::<Vec<_>>()[..] else {
            panic!("no line is shown for {text}: {error}")
        };
        let under = line.chars().zip(pointer.chars()).filter(|pair| pair.1 == '^');
        assert!(message.contains(words), "{error}");
        assert_eq!(under.map(|pair| pair.0).collect::<String>(), *place, "{error}");
    }
}

#[test]
fn shows_the_line_and_suggests_a_name() {
    let error = error("y ~ dnorm(mu, 1),\r\n  mu <- a * wieght,\r\n  a ~ dnorm(0, 1)");
    assert_eq!((error.kind(), &error.names()[0][..]), (ErrorKind::UnknownName, "wieght"));
    assert_eq!(
        error.to_string(),
        "line 2: `wieght` is neither declared nor a column; did you mean the column `weight`?
    mu <- a * wieght,
              ^^^^^^"
    );
}

#[test]
fn shows_a_window_of_a_long_line() {
    let sum = "x + ".repeat(5000);
    for text in
        [format!("y ~ dnorm({sum}é + {sum}1)"), format!("y ~ dnorm({})", "é".repeat(99_999))]
    {
        let error = error(&text).to_string();
        assert!(error.contains('é') && error.contains("...") && error.len() < 2500, "{error}");
    }
}

#[test]
fn explains_syntax() {
    assert_refused(&[
        ("y ~ dnorm(a, 1\na ~ dnorm()", "not closed", "("),
        ("alist(y ~ dnorm(a), a ~ dnorm()", "not closed", "("),
        ("y ~ dnorm(a)), a ~ dnorm()", "closes nothing", ")"),
        ("y ~ dnorm(`a)", "quote is not closed", "`a)"),
        ("mu <- 2x", "an operator such as `*`", "x"),
        ("mu <- a +\nb ~ dnorm()", "end in an operator", "~"),
        ("mu ~ a + b * x", "a definition takes `<-`", "a"),
        ("a <- dnorm(0, 1)", "straight after `~`", "dnorm"),
        ("y ~ dnorm(0, 1) + 2", "arithmetic goes inside", "+"),
        ("log(y) ~ dnorm(0, 1)", "add it to the data", "log"),
        ("loglog(p) <- a", "`probit`, `cloglog` and `exp`", "loglog"),
        ("y ~ dnorm(d$x)", "write `x`, not `d$x`", "d"),
        ("y ~ dnorm(1e999)", "too large", "1e999"),
        ("y ~ dnorm(X %*% b^2)", "in brackets", "%*%"),
        ("y ~ dnorm(2^-X %*% b)", "in brackets", "X"),
        ("y ~ dnorm(bs(x, knots = 5))", "needs its weights", "bs"),
        ("y ~ dnorm(bs(x, knots = 2.5) %*% w)", "whole number", "2.5"),
        ("y ~ dnorm(bs(log(x), knots = 5) %*% w)", "one column", "log"),
        ("quap(flist, data = d)", "`alist(...)`", "flist"),
        ("f <- alist(y ~ dnorm(a))\nquap(g)", "given to `alist(...)`", "g"),
        ("y ~ dnorm(bs(x, 5) %*% w)", "`bs(x, knots = 5)`", "5"),
        ("y ~ dnorm(bs(x, df = 6) %*% w)", "number of columns", "6"),
        ("y ~ dnorm(1 < x < 2)", "do not chain", "<"),
        ("map2stan(alist(y ~ dgampois(1, 2)))", "disagree", "dgampois"),
        ("ulam(alist(), sample_prior = TRUE)", "call `sample_prior`", "sample_prior"),
        ("ulam(alist(), macro_library = mine)", "not supported", "macro_library"),
        ("ulam(alist(), constraints = list(a = 'lower=0'))", "no prior", "a"),
    ]);
}

#[test]
fn never_reads_one_argument_as_another() {
    assert_refused(&[
        ("y ~ dgampois(mu = 2, scale = 1)", "phi = mean / s", "scale"),
        ("y ~ dgamma(2, scale = 1)", "rate = 1 / s", "scale"),
        ("y ~ dnorm(0, var = 1)", "it takes `mean` and `sd`", "var"),
        ("y ~ dnorm(mean = 0, mu = 1)", "`mean` twice", "1"),
        ("y ~ dnorm(0, 1, 2)", "too many", "2"),
        ("y ~ dbinom(p)", "needs its `prob`", "dbinom"),
        ("y ~ normal(0)", "needs its `sd`", "normal"),
        ("y ~ dnorm(log(x, 2))", "too many", "2"),
        ("y ~ dnrom(0, 1)", "did you mean `dnorm`", "dnrom"),
        ("y ~ dnorm(sqr(x))", "did you mean `sqrt`", "sqr"),
    ]);
}

#[test]
fn names_the_notation_that_is_lacking() {
    assert_refused(&[
        ("c(a, b)[g] ~ dmvnormNC(s, Rho)", "`dmvnormNC` is not", "dmvnormNC"),
        ("cov_matrix[2]: S ~ inv_wishart(3, V)", "`cov_matrix` and `inv_wishart`", "cov_matrix"),
        ("mu <- a + sapply(1:827, function(i) sum(B[i, ] * w))", "`B %*% w`", "sapply"),
    ]);
}

#[test]
fn explains_wrapped_distributions() {
    assert_refused(&[
        ("y ~ mixture(dnorm(), dnorm())", "a probability before", "dnorm"),
        ("y ~ mixture(c(0.5, 0.5), dnorm(), dnorm(), dnorm())", "needs 3 shares", "c"),
        ("y ~ mixture(0.5, dnorm(a), dpois(1)), a ~ dnorm()", "`dnorm` and `dpois`", "y"),
        ("y ~ hurdle(0.5)", "one distribution", "hurdle"),
        ("y ~ dnorm() T[0]", "`T[0, ]`", "]"),
        ("y ~ dnorm(a), a ~ hurdle(0.5, dexp())", "extra zeros", "a"),
        ("y ~ dnorm(a), a | x > 0 ~ dnorm()", "only an outcome's line", "a"),
        ("y ~ dnorm(a), a ~ dnorm(), weights(x) <- 2", "`x` is not one", "x"),
        ("y ~ custom(poison_lpmf(y | 2))", "did you mean `poisson`", "poison"),
    ]);
}

#[test]
fn explains_names() {
    assert_refused(&[
        ("y ~ dnorm(0, sigma)", "give it a prior", "sigma"),
        ("y ~ dnorm(slop), slob ~ dnorm()", "`slob`, or the column `slope`", "slop"),
        ("y ~ dnorm(x[g])", "`x` is a column", "x"),
        ("y ~ dnorm(a[wieght]), a ~ dnorm()", "`weight`", "wieght"),
        ("y ~ dnorm(X * b), b ~ dnorm()", "`X %*% b`", "y"),
        ("y ~ dnorm(Z %*% b), b ~ dnorm()", "`Z.1`", "Z"),
        ("y ~ dnorm(b[1] + b[2]), b[1] ~ dnorm()", "each that is used needs one", "b"),
        ("y ~ dnorm(a[g] + a[h]), a ~ dnorm()", "both `g` and `h`", "a"),
    ]);
}

#[test]
fn a_parameter_may_not_be_a_column() {
    for text in [
        "y ~ dnorm(slope * x), slope ~ dnorm(0, 10)",
        "y ~ dnorm(slope * x), slope ~ dflat()",
        "y ~ dnorm(a + slope * x), c(a, slope) ~ dnorm(0, s), s ~ dexp()",
        "y ~ dnorm(a + slope * x), slope ~ dnorm(a, s), a ~ dnorm(), s ~ dexp()",
        "y ~ dnorm(0, slope), slope ~ dexp(s), s ~ dexp()",
        "y ~ dnorm(slope[g] * x), slope[g] ~ dnorm(0, s), s ~ dexp()",
        "y ~ dnorm(slope[g] * x), slope ~ dnorm(0, s), s ~ dexp()",
        "y ~ dnorm(X %*% slope), slope ~ dnorm(0, s), s ~ dexp()",
    ] {
        assert_refused(&[(text, "the data have a column of that name", "slope")]);
    }
}

#[test]
fn errors_of_the_check_show_their_line() {
    assert_refused(&[
        ("y ~ dnorm(mu)\nmu <- a\na[g] ~ dnorm()", "line 2: `a` is a vector", "mu"),
        ("y ~ dnorm(a)\na ~ dnorm()\na ~ dexp()", "line 3: `a` is declared twice", "a"),
        ("y ~ dnorm(a)\na ~ dnorm(0, -1)", "line 2: `a`: the `sd`", "a"),
        ("y ~ dnorm(a)\nc(a, b) ~ dnorm()", "`b` is unused", "b"),
        ("y ~ dnorm(a)\na <- b\nb <- a", "circular", "a"),
        ("y ~ dnorm(b[0])\nb ~ dnorm()", "numbered from 1", "y"),
        ("y ~ dnorm(X %*% b + b[1])\nb[1] ~ dexp()\nb ~ dnorm()", "line 2: `b[1]`", "b"),
        ("y ~ dnorm(a[g])\na ~ dnorm()\nlevels(g) <- c(1, 1)", "line 3", "g"),
    ]);
    assert!(error(" # nothing").to_string().contains("no outcome"));
}

#[test]
fn refuses_what_is_past_the_limits() {
    let names = (0..20_000).map(|k| format!("a{k}")).collect::<Vec<_>>().join(",");
    for text in [
        " ".repeat(limits::FORMULA_BYTES + 1),
        format!("y ~ dnorm(a{}), a ~ dnorm()", "+x".repeat(limits::FORMULA_TERMS)),
        format!("c({names}) ~ dnorm(1{})", "+x".repeat(40_000)),
        format!("c({names}) ~ dnorm({0}), {0} ~ dnorm()", "m".repeat(300_000)),
    ] {
        assert_eq!(error(&text).kind(), ErrorKind::Limit);
    }
}

#[test]
fn the_builder_refuses_what_could_not_be_read_back() {
    let build = |name: &str, group: &str, sd: Expr| {
        let mut m = Model::builder();
        let (a, b) =
            (m.param_by(name, group, Normal::new(0, sd)), m.param_vector("b", Flat::new()));
        m.observe("y", Normal::new(a.by(group) + matrix("X").dot(b), 1));
        m.build().map(drop).map_err(|error| error.kind())
    };
    assert_eq!(build("a", "g", 1.into()), Ok(()));
    for (name, group) in [("g", "g"), ("a", " "), ("X.1", "g"), ("b[1]", "g")] {
        assert_eq!(build(name, group, 1.into()), Err(ErrorKind::Model));
    }
    assert_eq!(build("a", "g", -Expr::from(1)), Err(ErrorKind::InvalidValue));
    assert_eq!(build(&"`".repeat(300_000), "g", 1.into()), Err(ErrorKind::Limit));
}
