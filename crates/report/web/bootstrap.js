// The only inline script. It maps each embedded module to a data: URL, and then imports the entry point.
// A data: URL cannot resolve relative specifiers, so the modules import each other as `#draw/…` and `#page/…`.

(async () => {
  const text = atob(document.getElementById("modules").textContent);
  const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  /** @type {{specifier: string, source: string}[]} */
  const modules = await new Response(stream).json();
  const imports = {};
  for (const { specifier, source } of modules) {
    // The comment names the module in stack traces.
    const namedSource = `${source}//# sourceURL=${specifier.slice(1)}`;
    imports[specifier] = `data:text/javascript;charset=utf-8,${encodeURIComponent(namedSource)}`;
  }
  const importMap = document.createElement("script");
  importMap.type = "importmap";
  importMap.textContent = JSON.stringify({ imports });
  document.head.append(importMap);
  await import("#page/main.js");
})();
