//! A figure as SVG text or a file.

use std::path::Path;

use super::canvas::Canvas;
use super::figure::Figure;
use super::layout;
use crate::error::{Result, err};
use crate::file;

impl Figure {
    /// The figure as an SVG document.
    ///
    /// # Errors
    ///
    /// A limit, line, interval or bin width is not a usable number, or the size is too small for
    /// the labels or is past 10,000 pixels a side or 10,000,000 in all.
    pub fn to_svg(&self) -> Result<String> {
        Ok(self.draw()?.svg())
    }

    /// Writes the figure as SVG or PNG, as the extension of `path` says. A file that is there is
    /// replaced only once the new one is complete.
    ///
    /// # Errors
    ///
    /// Those of [`to_svg`](Self::to_svg); another extension; or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => self.to_svg()?.into_bytes(),
            Some("png") => self.draw()?.png()?,
            _ => {
                return Err(err!(
                    Setting,
                    "`{}` names no format; end it in .svg or .png",
                    path.display()
                ));
            }
        };
        file::replace(path, |out| out.write_all(&bytes).map_err(file::cannot_write))
    }

    fn draw(&self) -> Result<Canvas> {
        self.fault.clone().map_or_else(|| layout::draw(self), Err)
    }
}
