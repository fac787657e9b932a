# LC_ALL=C awk -f links.awk PAGE...
# Checks that relative links lead to a file and a heading, and that lines fit in 100 columns.

function refuse(where, reason) {
  print where ": error: " reason >"/dev/stderr"
  failed = 1
}

function add_link(target, folder, part) {
  if (target ~ /^[a-z]+:/) return
  folder = FILENAME
  sub(/[^\/]*$/, "", folder)
  split(target, part, "#")
  places[++links] = FILENAME ":" FNR
  paths[links] = part[1] == "" ? FILENAME : folder part[1]
  sub(/[^\/]+\/\.\.\//, "", paths[links])
  anchors[links] = part[2]
}

!/^\||\]\(/ {
  text = $0
  gsub(/[\200-\277]/, "", text)  # All but the first byte of each character.
  if (length(text) > 100) refuse(FILENAME ":" FNR, "this line is over 100 columns")
}

/^```/ { in_code = !in_code }
in_code { next }

# GitHub's rule for a heading's anchor.
/^#+ / {
  text = tolower($0)
  sub(/^#+ /, "", text)
  gsub(/[^a-z0-9 _-]/, "", text)
  gsub(/ /, "-", text)
  headings[FILENAME, text] = 1
}

{
  gsub(/`[^`]*`/, "")
  while (match($0, /(\]\(|src=")[^)" ]+/)) {
    text = substr($0, RSTART, RLENGTH)
    $0 = substr($0, RSTART + RLENGTH)
    sub(/^(\]\(|src=")/, "", text)
    add_link(text)
  }
}

END {
  for (i = 1; i <= links; ++i) {
    if (system("test -e '" paths[i] "'")) {
      refuse(places[i], "there is no " paths[i])
    } else if (anchors[i] != "" && !((paths[i], anchors[i]) in headings)) {
      refuse(places[i], paths[i] " has no heading #" anchors[i])
    }
  }
  exit failed
}
