# awk -f snippets.awk PAGE...
# Writes the code blocks of Markdown pages to snippets.cpp, snippets.cu and snippets.sh.

function refuse(where, reason) {
  print where ": error: " reason >"/dev/stderr"
  failed = 1
}

# So that the compiler's messages name the page.
function located(text) { return "#line " FNR " \"" FILENAME "\"\n" text "\n" }

function guarded(text) {
  return needs ? "#ifdef SNIPPETS_" toupper(needs) "\n" text "#endif\n" : text
}

function add_cpp() {
  if (/^(struct|class|template)[ <]/) in_type = 1
  if (/^#include/) includes = includes guarded(located($0))
  else if (in_type) types = types located($0)
  else body = body located(/^int main\(\) \{$/ ? "{" : $0)
  if (/^}/ || /^[a-z].*;$/) in_type = 0
}

function end_cpp(name) {
  name = "Block" ++blocks
  body = "struct " name " : Given {\nvoid run() {\n" body "}\n};\n"
  cpp = cpp guarded("namespace page" pages " {\n" types body "}\n")
  if (!needs) calls = calls "run<page" pages "::" name ">(argv[1], \"" start "\");\n"
}

function add_shell(command, i) {
  body = body $0 "\n"
  joined = joined " " $0
  if (sub(/\\$/, "", joined)) return
  $0 = joined
  joined = ""
  for (i = 1; i <= NF && $i !~ /^#/; ++i) {
    if ($i ~ /(^|\/)troupe$/ && $(i + 1) ~ /^[a-z]+$/) {
      command = $(i + 1)
      shell = shell "has_option '" start "' " command " --help\n"
    } else if ($i ~ /^[|&]|;$/) {
      command = ""
    } else if (command && match($i, /^--[a-z-]+/)) {
      shell = shell "has_option '" start "' " command " " substr($i, 1, RLENGTH) "\n"
    }
  }
}

FNR == 1 {
  if (start) refuse(start, "this block is not closed")
  ++pages
}

!start && /^ *(```|~~~)/ {
  if ($0 !~ /^```(cpp( gpu| mpi)?|cuda|sh( run)?|cmake|csv|json|python|text)$/) {
    refuse(FILENAME ":" FNR, "expected a fence that tests/docs/snippets.awk knows, such as ```cpp")
  }
  start = FILENAME ":" FNR
  language = substr($1, 4)
  needs = $2
  body = types = ""
  next
}

start && /^ *(```|~~~)$/ {
  if (language == "cpp") end_cpp()
  if (needs == "run") shell = shell "run '" start "' <<'END_OF_BLOCK'\n" body "END_OF_BLOCK\n"
  start = ""
}

start && language == "cpp" { add_cpp() }
start && language == "cuda" { cuda = cuda located($0) }
start && language == "sh" { add_shell() }

END {
  if (start) refuse(start, "this block is not closed")
  if (failed) exit 1
  printf "%s#include \"given.hpp\"\n%s", includes, cpp >"snippets.cpp"
  printf "int main(int, char** argv) {\n%sreturn failures;\n}\n", calls >"snippets.cpp"
  printf "%s", cuda >"snippets.cu"
  printf "%s", shell >"snippets.sh"
}
