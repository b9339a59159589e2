//! Assembles `report.html` as one self-contained file.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const TEMPLATE: &str = include_str!("../web/page.html");
const STYLE: &str = include_str!("../web/page.css");
const BOOTSTRAP_SCRIPT: &str = include_str!("../web/bootstrap.js");

/// The data that the page embeds. `web/page/data.js` reads it.
#[derive(Debug)]
pub(crate) struct PageData {
    pub metadata_json: String,
    /// The JavaScript modules, as gzipped JSON.
    pub modules: Vec<u8>,
}

/// The blocks of one section of the gene data.
pub(crate) struct Section<'a> {
    pub class_name: &'a str,
    pub blocks: &'a [Vec<u8>],
}

fn write_binary_element(out: &mut dyn Write, attribute: &str, bytes: &[u8]) -> io::Result<()> {
    writeln!(out, r#"<script type="application/octet-stream" {attribute}>{}</script>"#, STANDARD.encode(bytes))
}

pub(crate) fn write_html(out: &mut dyn Write, data: &PageData, sections: &[Section]) -> io::Result<()> {
    let (head, tail) = TEMPLATE.split_once("<!-- content -->").expect("page.html has the content marker");
    out.write_all(head.replace("/* style */", STYLE).as_bytes())?;
    // Escaping `<` prevents a user's text from closing the element or opening a comment.
    let metadata = data.metadata_json.replace('<', "\\u003c");
    writeln!(out, r#"<script type="application/json" id="metadata">{metadata}</script>"#)?;
    write_binary_element(out, r#"id="modules""#, &data.modules)?;
    for Section { class_name, blocks } in sections {
        let attribute = format!(r#"class="{class_name}""#);
        blocks.iter().try_for_each(|block| write_binary_element(out, &attribute, block))?;
    }
    write!(out, "<script>{BOOTSTRAP_SCRIPT}</script>{tail}")
}
