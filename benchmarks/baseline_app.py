"""streamlit run benchmarks/baseline_app.py

The baseline of the pages benchmark: one small Altair chart, and one control of each kind.
"""

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

with st.container(key="controls"):
    frequency = st.slider("Slider", 1, 9, 1)
    frequency += st.selectbox("Selectbox", [0, 1, 2]) or 0
    frequency += st.toggle("Toggle")
    frequency += len(st.pills("Pills", [1, 2], selection_mode="multi"))
    frequency += len(st.text_input("Text input", "a"))
    frequency += len(st.text_area("Text area", "a"))
    frequency += len(st.multiselect("Multiselect", [1, 2, 3, 4, 5], [1]))
x = np.linspace(0, 1, 100)
table = pd.DataFrame({"x": x, "y": np.sin(frequency * x)})
chart = alt.Chart(table).mark_line().encode(x="x", y="y")
st.altair_chart(chart.properties(usermeta={"embedOptions": {"renderer": "svg"}}))
