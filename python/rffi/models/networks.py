"""What the enrolled radios said they were: each address's role, and the networks it announced."""

import pandas as pd

from rffi.ssid import announced_networks, ssid_text

NETWORK_COLUMNS = ("label", "address", "role", "ssid", "security")
"""`ssid` and `security` are one network's, as in a row, or else empty."""


def no_networks() -> pd.DataFrame:
    return pd.DataFrame(columns=list(NETWORK_COLUMNS), dtype=object)


def networks_of(table: pd.DataFrame) -> pd.DataFrame:
    """From the rows that were not found to be another radio's. Hidden SSIDs are left out."""
    own = table[~table["flaws"].str.contains("foreign") & (table["mac_address"] != "")]
    said = own.reindex(columns=["label", "mac_address", "role", "ssid", "security"]).fillna("")
    rows = []
    for (label, address), frames in said.drop_duplicates().groupby(["label", "mac_address"]):
        # A repeater is a client too.
        role = min(set(frames["role"]) - {""}, default="")
        cells = frames[["ssid", "security"]].itertuples(index=False)
        networks = {network for cell in cells for network in announced_networks(*cell)}
        texts = sorted(
            (ssid_text(n.ssid), " ".join(sorted(n.security))) for n in networks if n.ssid
        )
        rows += [(label, address, role, *network) for network in texts or [("", "")]]
    return pd.DataFrame(rows, columns=list(NETWORK_COLUMNS), dtype=object)
