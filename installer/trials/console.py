"""For the console of a window that has opened bearing.wav: it adds a plot, saves, and ends the program."""

import os

ws = globals()["ws"]
ws.plot(globals()["td"].welch(ws["bearing"])).save("console.png")
ws.save("console.tdesk")
os._exit(0)
