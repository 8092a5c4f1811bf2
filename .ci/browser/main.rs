//! Fits with closed forms. A failed check panics, which is a trap in WebAssembly.

use rethinking::Result;
use rethinking::prelude::*;

fn check(found: f64, exact: f64, tolerance: f64) {
    assert!((found - exact).abs() <= tolerance, "{found} is not {exact}");
}

/// Rows enough for the vector kernels. With a flat prior on the log rate, the rate is
/// Gamma(total count, total exposure).
fn counts() -> Result<()> {
    let x = Uniform::new(-3000, 3000).sample(1000, 1)?;
    let y = Poisson::new(3).sample(1000, 2)?;
    let (total, exposure) = (y.sum(), x.mapv(|x| x.sin().exp()).sum());
    let data = Data::from_columns([("x", x), ("y", y)])?;
    let model = Model::parse("y ~ dpois(exp(a + sin(x))), a ~ dflat()", &data)?;
    let fit = map(&model, &data)?;
    check(fit.coef("a")?, (total / exposure).ln(), 1e-6);
    check(fit.sd("a")?, total.sqrt().recip(), 1e-6);

    let post = nuts(&model, &data, 42)?.derive("rate", col("a").exp())?;
    let table = precis(&post, 0.89)?;
    let sd = total.sqrt() / exposure;
    check(table.row("rate")?.mean(), total / exposure, 0.15 * sd);
    check(table.row("rate")?.sd(), sd, 0.1 * sd);
    assert!(post.is_converged() && psis(&post, &data)?.unreliable_rows().is_empty());
    Ok(())
}

/// Every group has as many hits as misses, so by symmetry each mean chance is a half.
fn groups() -> Result<()> {
    let data = Data::from_csv("g,hits,N\na,3,6\nb,5,10\nc,2,4\nd,9,18".as_bytes())?;
    let text = "hits ~ dbinom(N, p), logit(p) <- a[g], a[g] ~ dnorm(0, s), s ~ dexp(1)";
    let post = nuts(&Model::parse(text, &data)?, &data, 42)?;
    check(link(&post, "p", &data)?.mean()?[3], 0.5, 0.01);
    assert!(post.is_converged());
    Ok(())
}

fn main() {
    counts().unwrap();
    groups().unwrap();
}
