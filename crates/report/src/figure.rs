//! Converts SVG to PDF and PNG.

use std::path::Path;
use std::sync::Arc;

use krilla::Document;
use krilla::geom::Size;
use krilla::metadata::Metadata;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::usvg::fontdb::{Database, FaceInfo, ID, Source};
use resvg::{tiny_skia, usvg};

use crate::error::RenderError;

/// Is in the metadata of every figure.
const CREATOR: &str = "isodelta plot";
const SVG_UNITS_PER_INCH: f32 = 96.0;
const PNG_PIXELS_PER_UNIT: f32 = 300.0 / SVG_UNITS_PER_INCH;
const PDF_POINTS_PER_UNIT: f32 = 72.0 / SVG_UNITS_PER_INCH;
/// At 4 bytes per pixel, a larger image needs over 1 GB.
const MAX_PIXEL_COUNT: f32 = 2.5e8;

/// The file format of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FigureFormat {
    /// Vector graphics with editable text.
    Svg,
    /// Vector graphics with embedded fonts.
    Pdf,
    /// A raster image at 300 dpi.
    Png,
}

impl FigureFormat {
    /// Selects the format by the extension of `path`, ignoring case.
    pub fn from_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "svg" => Some(Self::Svg),
            "pdf" => Some(Self::Pdf),
            "png" => Some(Self::Png),
            _ => None,
        }
    }

    /// Converts `svg` to a file in this format.
    ///
    /// # Errors
    /// If `svg` is invalid, or too large for the format.
    pub fn convert_svg(self, svg: String) -> Result<Vec<u8>, RenderError> {
        match self {
            Self::Svg => Ok(svg.replacen('>', &format!("><!-- {CREATOR} -->"), 1).into_bytes()),
            Self::Png => render_png(&parse_svg(&svg)?),
            Self::Pdf => render_pdf(&parse_svg(&svg)?),
        }
    }
}

/// Whether `bytes` are a figure from [`FigureFormat::convert_svg`]. Editors save SVG with an XML declaration.
pub fn is_own_figure(bytes: &[u8]) -> bool {
    !bytes.starts_with(b"<?xml") && bytes.windows(CREATOR.len()).any(|window| window == CREATOR.as_bytes())
}

/// Loads a font file into memory, because usvg would reopen it for every glyph. Returns the face's new identifier.
fn load_font_file(database: &mut Arc<Database>, id: ID) -> ID {
    let Some(face @ FaceInfo { source: Source::File(path), .. }) = database.face(id) else { return id };
    let Ok(bytes) = std::fs::read(path) else { return id };
    let loaded_face = FaceInfo { source: Source::Binary(Arc::new(bytes)), ..face.clone() };
    let database = Arc::make_mut(database);
    database.remove_face(id);
    database.push_face_info(loaded_face)
}

fn parse_svg(svg: &str) -> Result<usvg::Tree, RenderError> {
    let mut options = usvg::Options::default();
    let database = options.fontdb_mut();
    database.load_system_fonts();
    // Servers and containers often have no fonts, and usvg drops text without one.
    database.load_font_data(dejavu::sans_condensed::regular().to_vec());
    database.load_font_data(dejavu::sans_condensed::bold().to_vec());
    database.set_sans_serif_family("DejaVu Sans");
    let select_font = usvg::FontResolver::default_font_selector();
    options.font_resolver.select_font =
        Box::new(move |font, database| select_font(font, database).map(|id| load_font_file(database, id)));
    usvg::Tree::from_str(svg, &options).map_err(RenderError::new)
}

fn render_png(tree: &usvg::Tree) -> Result<Vec<u8>, RenderError> {
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|units| (PNG_PIXELS_PER_UNIT * units).floor());
    let pixmap = (width * height <= MAX_PIXEL_COUNT).then(|| tiny_skia::Pixmap::new(width as u32, height as u32));
    let Some(mut pixmap) = pixmap.flatten() else {
        return Err(RenderError::new(format!("{width} by {height} pixels exceed the limit of {MAX_PIXEL_COUNT}")));
    };
    let transform = tiny_skia::Transform::from_scale(PNG_PIXELS_PER_UNIT, PNG_PIXELS_PER_UNIT);
    resvg::render(tree, transform, &mut pixmap.as_mut());
    encode_png(pixmap).map_err(RenderError::new)
}

/// `Pixmap::encode_png` compresses harder, which takes longer than the drawing.
fn encode_png(pixmap: tiny_skia::Pixmap) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    encoder.add_text_chunk("Software".to_owned(), CREATOR.to_owned())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixmap.take_demultiplied())?;
    writer.finish().map(|()| bytes)
}

fn render_pdf(tree: &usvg::Tree) -> Result<Vec<u8>, RenderError> {
    let [width, height] = [tree.size().width(), tree.size().height()].map(|units| PDF_POINTS_PER_UNIT * units);
    let size = Size::from_wh(width, height)
        .ok_or_else(|| RenderError::new(format!("the page size of {width} by {height} points is invalid")))?;
    let mut document = Document::new();
    document.set_metadata(Metadata::new().creator(CREATOR.to_owned()));
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(tree, size, SvgSettings::default());
    surface.finish();
    page.finish();
    document.finish().map_err(|error| RenderError::new(format!("{error:?}")))
}
