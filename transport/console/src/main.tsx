import { render } from "preact";
import { App } from "./app/App";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/tables.css";
import "./styles/pages.css";
import "./styles/releases.css";

render(<App />, document.body);
