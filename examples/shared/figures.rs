//! Where the lessons put their figures.

use std::error::Error;
use std::path::Path;

use rethinking::plot::Figure;

/// What `main` returns: an error from the library or from the file system.
pub type Outcome = Result<(), Box<dyn Error>>;

/// Writes `figure` to `target/figures/<lesson>/<name>.svg`, and says so.
pub fn save(name: &str, figure: Figure) -> Outcome {
    let folder = Path::new("target/figures").join(env!("CARGO_CRATE_NAME"));
    std::fs::create_dir_all(&folder)?;
    let path = folder.join(name).with_extension("svg");
    figure.save(&path)?;
    println!("[figure] {}", path.display());
    Ok(())
}
