//! What formulas mean.

use rethinking::limits;
use rethinking::prelude::*;

use crate::{data, table};

/// The model as it prints, which must also read back.
#[track_caller]
fn printed(text: &str) -> String {
    let model = Model::parse(text, &data()).unwrap();
    assert_eq!(Model::parse(&model.to_string(), &data()).unwrap(), model);
    model.to_string()
}

#[track_caller]
fn assert_line(text: &str, line: &str) {
    let printed = printed(text);
    assert!(printed.lines().any(|other| other == line), "no `{line}` in\n{printed}");
}

const LINEAR: &str = "\
y ~ dnorm(mu, sigma)
mu <- a + b * (x - 1)
a ~ dnorm(0, 10)
b ~ dnorm(0, 10)
sigma ~ dexp(1)";

#[test]
fn the_typed_and_the_parsed_model_are_equal() {
    let mut m = Model::builder();
    let (a, b) = (m.param("a", Normal::new(0, 10)), m.param("b", Normal::new(0, 10)));
    let sigma = m.param("sigma", Exponential::new(1));
    let mu = m.define("mu", a + b * (col("x") - 1));
    m.observe("y", Normal::new(mu, sigma));
    assert_eq!(Model::parse(LINEAR, &data()), m.build());
}

#[test]
fn layout_does_not_matter() {
    let commas = LINEAR.replace('\n', " ,\n");
    for text in [
        LINEAR.replace('\n', "; "),
        LINEAR.replace('\n', " # a `comment (\r\n"),
        LINEAR.replace('\n', "\r"),
        LINEAR.replace(" + ", " +\n  ").replace(" * ", "\n  * ").replace("<-", "="),
        format!("\u{feff}alist(\n{LINEAR}\n)"),
        format!("flist <- alist({commas},)"),
        format!("m4.1 <- quap(\n alist({commas}), data = list(y = d$y), start = list(a = 0))"),
        format!("ulam(flist = alist({commas}), data = d[d$age >= 18, ], chains = 4);"),
        "c(a, b) ~ normal(sigma = 10, 0), sigma ~ dexp(), mu <- a+b*(x-1L), y ~ dnorm(mu, sd = sigma)".into(),
        LINEAR.replace('~', "∼").replace('-', "−").replace('*', "∗").replace(' ', "\u{a0}"),
    ] {
        assert_eq!(printed(&text), LINEAR, "{text}");
    }
}

#[test]
fn expressions_have_the_precedence_of_r() {
    for (written, meant) in [
        ("((a) + (x * 2))", "a + x * 2"),
        ("(a - x) - (1 - x)", "a - x - (1 - x)"),
        ("-(a^2) + (-a)^2 + -2^x + (-2)^x", "-a^2 + (-a)^2 + -2^x + (-2)^x"),
        ("a**(x**2) + (aˆx)^2", "a^x^2 + (a^x)^2"),
        ("a^-x * +2", "a^(-x) * 2"),
        ("a * 1e-3 * .5 * 2. * 1E+20 * 1e−9", "a * 0.001 * 0.5 * 2 * 1e20 * 1e-9"),
        ("1 + logistic(a) + plogis(a)", "1 + inv_logit(a) + inv_logit(a)"),
        ("a * log2(x) - log10(x)", "a * log2(x) - log10(x)"),
        ("(a + 1 < x) | ((x >= 2) && (a != 3))", "a + 1 < x | x >= 2 & a != 3"),
        ("(a | x) & !x == 2 & a ≤ -1", "(a | x) & !(x == 2) & a <= -1"),
        ("2 * !a + x > 1", "2 * (!(a + x > 1))"),
        ("ifelse(no = 1, a > x, 2) * (a < x)", "ifelse(a > x, 2, 1) * (a < x)"),
        ("pmax(a, x, 0) - min(x) + pnorm(a)", "max(max(a, x), 0) - min(x) + Phi(a)"),
        ("pow(y = 2, a + 1)", "(a + 1)^2"),
        ("a * `log gdp` + `kcal.per.g` * pi", "a * `log gdp` + kcal.per.g * pi"),
        ("2 * X %*% a + (X %*% a)^2", "2 * X %*% a + (X %*% a)^2"),
        ("bs(x, knots=15) %*% a", "bs(x, knots = 15, degree = 3) %*% a"),
        ("bs(x, degree = 1, knots = c(-1, 2)) %*% a", "bs(x, knots = c(-1, 2), degree = 1) %*% a"),
        ("a[g] - a[“oak”] + a['007'] + a[2.0]", "a[g] - a[\"oak\"] + a[\"007\"] + a[2]"),
    ] {
        assert_line(
            &format!("y ~ dnorm(mu), a ~ dnorm(), mu <- {written}"),
            &format!("mu <- {meant}"),
        );
    }
}

#[test]
fn conditions_censoring_and_weights_print_as_written() {
    let text = "\
y | x > 0 ~ dnorm(a, 1)
y | x <= 0 ~ dlogis(a, 1)
censored(y, y + 1) <- 2 * (x == 0)
weights(y) <- abs(x)
a ~ dnorm(0, 1)";
    assert_eq!(printed(text), text);
    assert_line("y ~ dnorm(a), y | x ~ dnorm(a), a ~ dnorm()", "y | 1 ~ dnorm(a, 1)");
    assert_line("f <- alist(y ~ dnorm(a), a ~ dnorm())\nm <- quap(f, data = d)", "y ~ dnorm(a, 1)");
}

#[test]
fn distributions_go_by_the_names_of_r_and_stan() {
    for (written, meant) in [
        ("dnorm(sd = a)", "dnorm(0, a)"),
        ("lognormal(a, 1)", "dlnorm(a, 1)"),
        ("dunif(max = a)", "dunif(0, a)"),
        ("dcauchy(a)", "dcauchy(a, 1)"),
        ("dgamma(a)", "dgamma(a, 1)"),
        ("dstudent(a)", "dstudent(a, 0, 1)"),
        ("dbinom(prob = a, size = 3)", "dbinom(3, a)"),
        ("neg_binomial_2(a, 2)", "dgampois(a, 2)"),
        ("neg_binomial_2_log(a, 2)", "dgampois(exp(a), 2)"),
        ("bernoulli_logit(a)", "dbern(inv_logit(a))"),
        ("binomial_logit(3, a)", "dbinom(3, inv_logit(a))"),
        ("poisson_log(a + x)", "dpois(exp(a + x))"),
        ("beta_binomial(9, a, 2)", "dbetabinom(9, a / (a + 2), a + 2)"),
        ("dordlogit(x, a)", "dordlogit(x, a)"),
        ("ordered_logistic(x, c(a, a + 1))", "dordlogit(x, c(a, a + 1))"),
        ("custom(-abs(y - a), -Inf, Inf)", "custom(-abs(y - a))"),
        ("custom(-a * y, lower = 0)", "custom(-a * y, 0, Inf)"),
        ("weibull(a, 2) T[, x + 1]", "dweibull(a, 2) T[, x + 1]"),
        ("half_normal(1, a)", "dnorm(1, a) T[0, ]"),
        ("dzigampois(0.2, phi = 2, mu = a)", "zero_inflated(0.2, dgampois(a, 2))"),
        ("mixture(a, normal(0, 1) T[0, ], dexp())", "mixture(a, dnorm(0, 1) T[0, ], dexp(1))"),
        ("categorical(softmax(c(0, a)))", "categorical_logit(c(0, a))"),
        ("dcategorical(c(a, 1 - a))", "dcategorical(c(a, 1 - a))"),
        ("custom(exponential_lccdf(!Y | a))", "custom(exponential_lccdf(y | a))"),
        ("custom(poisson_log_lpmf(y, a))", "custom(poisson_lpmf(y | exp(a)))"),
        ("custom(dnorm_lcdf((x | y) | a))", "custom(normal_lcdf((x | y) | a, 1))"),
    ] {
        let text = format!("y ~ {written}\na ~ std_normal()");
        assert_eq!(printed(&text), format!("y ~ {meant}\na ~ dnorm(0, 1)"));
    }
}

#[test]
fn a_call_of_r_gives_its_own_meanings() {
    for (fitter, written, meant) in [
        ("ulam", "gamma(a, 2)", "dgamma2(a, 2)"),
        ("ulam", "gamma(shape = a, rate = 2)", "dgamma(a, 2)"),
        ("ulam", "beta_binomial(9, a, 2)", "dbetabinom(9, a, 2)"),
        ("ulam", "dgampois(a, 2)", "dgampois(a, 2)"),
        ("ulam", "half_normal(0, a)", "dhalfnorm(a)"),
        ("quap", "dgampois(a, 2)", "dgampois(a, a / 2)"),
        ("map", "dgampois(scale = 2, mu = a)", "dgampois(a, a / 2)"),
        ("quap", "dgampois(a, phi = 2)", "dgampois(a, 2)"),
    ] {
        let text = format!("{fitter}(alist(y ~ {written}, a ~ dexp(1)), d, sample_prior = FALSE)");
        assert_line(&text, &format!("y ~ {meant}"));
    }
}

#[test]
fn a_parameter_takes_its_shape_from_its_use() {
    assert_line("y ~ dnorm(a[g] - a[1]), a ~ dnorm()", "a[g] ~ dnorm(0, 1)");
    assert_line("y ~ dnorm(a[g] - a[h]), a[g] ~ dnorm()", "y ~ dnorm(a[g] - a[h], 1)");
    assert_line("y ~ dnorm(b[1] + b[2] * x), b ~ dnorm()", "b ~ dnorm(0, 1)");
    assert_line("y ~ dnorm(b[1] + b[2] * x), b[2] ~ dexp(), b[1] ~ dnorm()", "b[2] ~ dexp(1)");
    assert_line("y ~ dnorm(a[g]), a ~ custom(-abs(a))", "a[g] ~ custom(-abs(a[g]))");
    assert_line("y ~ dnorm(a[g]), a ~ dnorm(), levels(g) = c('a', 2)", "levels(g) <- c(\"a\", 2)");
}

#[test]
fn roles_follow_the_columns() {
    let outcomes =
        |text| Model::parse(text, &data()).unwrap().outcomes().collect::<Vec<_>>().join(" ");
    assert_eq!(outcomes("W ~ dbinom(W + L, p), p ~ dunif()"), "W");
    assert_eq!(outcomes("W ~ dbinom(N, p), N <- W + L, p ~ dunif()"), "W");
    assert_eq!(outcomes("unseen ~ dnorm(a), a ~ dnorm()"), "unseen");
    assert_eq!(outcomes("y ~ dnorm(a * Weight), Weight ~ dnorm(a), a ~ dnorm()"), "y Weight");
    assert_eq!(outcomes("y ~ dnorm(Weight * weight), Weight ~ dnorm()"), "y");
    assert_eq!(outcomes("y ~ dnorm(Y), Y ~ dnorm()"), "y");
    assert_eq!(outcomes("y ~ dnorm(a * z), z <- center(x), x ~ dnorm(a), a ~ dnorm()"), "y x");
    assert_eq!(outcomes("y ~ dnorm(a + x), x ~ dnorm(a * h), a ~ dnorm()"), "y x");
    assert_line("y ~ dnorm(a + x), `x` ~ dnorm(a), a ~ dnorm()", "`x` ~ dnorm(a, 1)");
}

#[test]
fn pi_is_the_last_meaning_of_its_name() {
    let text = "y ~ dnorm(a * pi), a ~ dnorm()";
    let column = Model::parse(text, &table(&["y", "pi"])).unwrap();
    assert_ne!(column, Model::parse(text, &data()).unwrap());
    assert!(Model::parse(&column.to_string(), &data()).is_err());
    assert_line("pi ~ custom(-abs(pi - a)), a ~ dnorm()", "`pi` ~ custom(-abs(`pi` - a))");
    assert_line("y ~ dbern(pi), pi ~ dunif()", "pi ~ dunif(0, 1)");
}

#[test]
fn a_constant_that_is_used_becomes_a_line() {
    let text = "y ~ dnorm(a * (x - xbar) / xbar), a ~ dnorm()";
    let model = Model::parse_with(text, &data(), [("xbar", -2.5), ("other", f64::NAN)]).unwrap();
    assert_eq!(model, Model::parse(&format!("{text}, xbar <- -2.5"), &data()).unwrap());
    assert_eq!(model.definitions().count(), 0);
    for (constant, words) in [("xbar", "given twice"), ("a", "also given as a constant")] {
        let error = Model::parse_with(text, &data(), [("xbar", 1.0), (constant, 2.0)]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn reads_ten_thousand_lines_and_terms() {
    let terms: Vec<_> = (0..10_000).map(|k| format!("b{k} * x")).collect();
    let priors: String = (0..10_000).map(|k| format!("\nb{k} ~ dnorm(0, 1)")).collect();
    let text = format!("y ~ dnorm({}, 1){priors}", terms.join(" + "));
    assert!(printed(&text) == text);
}

#[test]
fn nests_to_the_limit_and_no_further_on_a_small_stack() {
    let test = || {
        for (open, close) in [("(", ")"), ("sin(", ")"), ("+", ""), ("x^", ""), ("x * (1 + ", ")")]
        {
            let parse = |depth| {
                let (open, close) = (open.repeat(depth), close.repeat(depth));
                Model::parse(&format!("y ~ dnorm({open}a{close}), a ~ dnorm()"), &data())
            };
            let deepest = parse(limits::NESTING).unwrap();
            assert_eq!(Model::parse(&deepest.to_string(), &data()), Ok(deepest));
            for depth in [limits::NESTING + 1, 50_000] {
                assert_eq!(parse(depth).unwrap_err().kind(), rethinking::ErrorKind::Limit);
            }
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}
