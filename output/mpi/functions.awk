# Turns functions.txt into macros. Its second input is the preprocessed mpi.h of the MPI to build for.
#
# COMMTRAIL_FUNCTIONS(X) has X(name, role, is_query) for every row, and is the same for all MPIs.
# COMMTRAIL_ROWS_section(X) has X(name, wrapper) for the rows that mpi.h declares.
# COMMTRAIL_UNDECLARED_ROWS(X) has X(name, is_query, has_wrapper) for the others.
#
# Without a second input, it prints {name, role, kind} for every row instead.

function column(number, fallback) { return NF < number || $number == "-" ? fallback : $number }

function add(name) {
    names[++count] = name
    sections[count] = section
    roles[count] = column(2, "function")
    wrappers[count] = column(3, "enter_and_leave")
    kinds[count] = column(4, "other")
}

NR == FNR && /^\[/ { section = substr($1, 2, length($1) - 2) }
NR == FNR && /^MPI/ {
    has_large_form = sub(/\*$/, "", $1)
    add($1)
    if (has_large_form) add($1 "_c")
}
NR != FNR {
    for (line = $0; match(line, /PMPIX?_[A-Za-z0-9_]+ *[(;]/); line = substr(line, RSTART + RLENGTH)) {
        name = substr(line, RSTART + 1, RLENGTH - 2)
        sub(/ +$/, "", name)
        declared[name] = 1
    }
}

END {
    if (ARGC == 2) {
        for (i = 1; i <= count; i++) printf "{\"%s\", Role::%s, FunctionKind::%s},\n", names[i], roles[i], kinds[i]
        exit
    }
    printf "#pragma once\n\n#define COMMTRAIL_FUNCTIONS(X)"
    for (i = 1; i <= count; i++) printf " \\\n    X(%s, %s, %d)", names[i], roles[i], sections[i] == "queries"
    for (i = 1; i <= count; i++) {
        if (sections[i] != sections[i - 1]) printf "\n\n#define COMMTRAIL_ROWS_%s(X)", sections[i]
        if (names[i] in declared) printf " \\\n    X(%s, %s)", names[i], wrappers[i]
    }
    printf "\n\n#define COMMTRAIL_UNDECLARED_ROWS(X)"
    for (i = 1; i <= count; i++) {
        if (!(names[i] in declared))
            printf " \\\n    X(%s, %d, %d)", names[i], sections[i] == "queries", wrappers[i] != "enter_and_leave"
    }
    print ""
}
