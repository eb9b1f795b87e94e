"""Where does this run of tokens occur? From the stored suffix order, or else by a scan."""
