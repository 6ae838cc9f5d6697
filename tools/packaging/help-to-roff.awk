# Turns a command's --help into a part of the man page.

# Keeps roff from acting on any character.
function plain(text,    result, i, letter) {
    for (i = 1; i <= length(text); i++) {
        letter = substr(text, i, 1)
        result = result (letter in spelling ? spelling[letter] : letter)
    }
    return "\\&" result
}

BEGIN {
    spelling["\\"] = "\\e"
    spelling["-"] = "\\-"
    spelling["'"] = "\\(aq"
    spelling["`"] = "\\(ga"
    spelling["^"] = "\\(ha"
    spelling["~"] = "\\(ti"
}

sub(/^usage: /, "") { print "\\fB" plain($0) "\\fR"; next }
/^options:$/ { part = "options"; next }
/^example:$/ { part = "example"; print ".PP\nExample:\n.IP\n.EX"; next }
/^$/ { new_paragraph = 1; next }

part == "example" { print plain(substr($0, 3)); next }

# A value's name has one space before it, and the option's help at least two.
part == "options" {
    sub(/^ +/, "")
    match($0, /  +/)
    print ".TP\n\\fB" plain(substr($0, 1, RSTART - 1)) "\\fR\n" plain(substr($0, RSTART + RLENGTH))
    next
}

new_paragraph { print ".PP"; new_paragraph = 0 }
/^ / { print ".EX\n" plain($0) "\n.EE"; next }
{ print plain($0) }

END { if (part == "example") print ".EE" }
