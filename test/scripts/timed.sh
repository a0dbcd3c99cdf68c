#!/usr/bin/env bash
# Runs a command, and appends its seconds of CPU to a log: timed.sh LOG NAME COMMAND...
TIMEFORMAT="%1U %1S $2"
{ time "${@:3}" 2>&3; } 3>&2 2>> "$1"
