// All that Streamlit runs of a component. The server has the modules that do the work.

export default function mount(component) {
  const { data } = component;
  import(new URL(data.module, location.href).href).then((main) =>
    main[data.function]({ ...component, data: JSON.parse(data.json) }),
  );
}
