"""The Streamlit app. Run `streamlit run dashboard/app.py`."""
