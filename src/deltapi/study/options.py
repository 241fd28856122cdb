"""How a message names an option: as a keyword argument, or under the command as its flag."""

import os
import shlex

#: Set by the command. It names the folder for the notebook's tables and figures.
FOLDER_VARIABLE = "DELTAPI_STUDY"
_SWITCHES = {
    "time=False": "--no-time",
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--monthfirst",
    "missing=[]": "--keep-codes",
}


def option(name: str, value: object = None) -> str:
    keyword = f"{name}={'' if value is None else repr(value)}"
    if not os.environ.get(FOLDER_VARIABLE):
        return keyword
    flag = f"--{name.replace('_', '-')}"
    return _SWITCHES.get(keyword, flag if value is None else f"{flag}={shlex.quote(str(value))}")
