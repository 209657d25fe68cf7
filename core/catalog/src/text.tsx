/** Markdown and SQL as HTML. These are the only places where a project's text becomes markup. */

import hljs from "highlight.js/lib/core";
import python from "highlight.js/lib/languages/python";
import sql from "highlight.js/lib/languages/sql";
import MarkdownIt from "markdown-it";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

export function isSafeLink(url: string): boolean {
  return /^(https?:\/\/|mailto:|#\/)/i.test(url);
}

// HTML stays text, and an image becomes a link, so that a page asks nothing of another host.
const markdown = new MarkdownIt({ html: false, linkify: true }).disable("image");
markdown.validateLink = isSafeLink;
markdown.linkify.set({ fuzzyLink: false });

hljs.registerLanguage("python", python);
hljs.registerLanguage("sql", (api) => {
  const language = sql(api);
  const jinja = [
    { scope: "comment", begin: /\{#/, end: /#\}/ },
    { scope: "template-tag", begin: /\{[{%]/, end: /[}%]\}/ },
  ];
  return { ...language, contains: [...jinja, ...language.contains] };
});

export function Markdown({ text }: { text: string }): JSX.Element {
  const html = useMemo(() => markdown.render(text), [text]);
  return <div class="prose" dangerouslySetInnerHTML={{ __html: html }} />;
}

export function Code({ text }: { text: string }): JSX.Element {
  const language = /^def model\(/m.test(text) ? "python" : "sql";
  const html = useMemo(
    () => hljs.highlight(text, { language, ignoreIllegals: true }).value,
    [text, language],
  );
  return (
    <pre class="code">
      <code dangerouslySetInnerHTML={{ __html: html }} />
    </pre>
  );
}
