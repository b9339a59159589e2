//! Embeds the JavaScript modules under `web/`, and runs them in QuickJS to render figure files.

use rquickjs::loader::{BuiltinLoader, BuiltinResolver};
use rquickjs::{CatchResultExt, Context, Function, Module, Object, Runtime};
use serde::Serialize;

use crate::error::RenderError;

/// An ECMAScript module.
#[derive(Serialize)]
pub(crate) struct EmbeddedModule {
    /// The name by which other modules import it, such as `#draw/chart.js`.
    specifier: &'static str,
    source: &'static str,
}

macro_rules! embed_modules {
    ($($directory:literal: [$($name:literal),* $(,)?]),* $(,)?) => {
        &[$($(EmbeddedModule {
            specifier: concat!("#", $directory, "/", $name, ".js"),
            source: include_str!(concat!("../web/", $directory, "/", $name, ".js")),
        },)*)*]
    };
}

pub(crate) const MODULES: &[EmbeddedModule] = embed_modules! {
    "draw": [
        "chart", "exons", "expression_panel", "gene_canvas", "gene_figure", "isoform_panel", "layout", "markup",
        "numbers", "point_labels", "rows", "sample_record", "scale", "sentences", "strip_plot", "svg", "text_layout",
    ],
    "page": [
        "agreement", "controls", "data", "gene_list", "gene_table", "gene_view", "main", "overview", "plots",
        "quality", "sample_table", "search", "state", "volcano",
    ],
};

fn create_context() -> rquickjs::Result<Context> {
    let (mut resolver, mut loader) = (BuiltinResolver::default(), BuiltinLoader::default());
    for module in MODULES {
        resolver.add_module(module.specifier);
        loader.add_module(module.specifier, module.source);
    }
    let runtime = Runtime::new()?;
    runtime.set_loader(resolver, loader);
    Context::full(&runtime)
}

/// Calls the export `function_name` of the module `specifier` with one argument. The function must return a string.
pub(crate) fn call_function(specifier: &str, function_name: &str, json_argument: &str) -> Result<String, RenderError> {
    create_context().map_err(RenderError::new)?.with(|context| {
        let call_export = || {
            let exports: Object = Module::import(&context, specifier)?.finish()?;
            let function: Function = exports.get(function_name)?;
            function.call((context.json_parse(json_argument)?,))
        };
        call_export().catch(&context).map_err(RenderError::new)
    })
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Evaluates `source` as a module, and returns its default export as JSON.
    pub(crate) fn evaluate_module(source: &str) -> serde_json::Value {
        create_context().unwrap().with(|context| {
            let (module, promise) = Module::declare(context.clone(), "test", source).unwrap().eval().unwrap();
            promise.finish::<()>().catch(&context).unwrap();
            let json = context.json_stringify(module.get::<_, rquickjs::Value>("default").unwrap()).unwrap().unwrap();
            serde_json::from_str(&json.to_string().unwrap()).unwrap()
        })
    }

    #[test]
    fn every_module_file_is_embedded() {
        for directory in ["draw", "page"] {
            for entry in std::fs::read_dir(format!("{}/web/{directory}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
                let specifier = format!("#{directory}/{}", entry.unwrap().file_name().display());
                assert!(MODULES.iter().any(|module| module.specifier == specifier), "{specifier} is not in MODULES");
            }
        }
    }

    #[test]
    fn exception_is_returned_as_error() {
        let error = call_function("#draw/chart.js", "renderChartGrid", "{}").unwrap_err().to_string();
        assert!(error.contains("#draw/chart.js"), "{error}");
    }
}
