#include "report/markup.h"
#include "report/render.h"

namespace onnxwhy {

std::string render_html(const Report& report) {
  return "<!doctype html>\n<meta charset=\"utf-8\">\n<title>onnxwhy</title>\n<pre>" +
         escape_markup(render_terminal(report, /*color=*/false)) + "</pre>\n";
}

}  // namespace onnxwhy
