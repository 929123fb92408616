import { listNamespaces } from "../api/documents";
import { shared } from "./shared";

export const namespaces = shared(listNamespaces);
